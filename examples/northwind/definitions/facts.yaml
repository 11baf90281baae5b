transformations:
  DWH.FACT_Orders:
    description: Each order, with the version of its customer that was valid when the order arrived.
    primary_key: OrderID
    sql: |
      SELECT o.OrderID, o.OrderDate, CONVERT(int, CONVERT(char(8), o.OrderDate, 112)) AS OrderDateKey,
             c.SATZ_ID AS CustomerKey, o.ShipVia AS ShipperID, ISNULL(o.Freight, 0) AS Freight
      FROM STG.Orders AS o
      LEFT JOIN STG.Customers AS c
        ON c.CustomerID = o.CustomerID
       AND c.DAT_VON_HIST <= o.DAT_VON_HIST AND o.DAT_VON_HIST < c.DAT_BIS_HIST

  DWH.FACT_OrderLines:
    description: Each order line as last amended.
    primary_key: [OrderID, ProductID]
    sql: |
      SELECT d.OrderID, d.ProductID, o.ShippedDate, DATEDIFF(day, o.OrderDate, o.ShippedDate) AS DaysToShip,
             d.Quantity, CAST(d.UnitPrice * d.Quantity * (1 - d.Discount) AS decimal(19,4)) AS Revenue
      FROM STG.OrderDetails AS d
      JOIN STG.Orders AS o ON o.OrderID = d.OrderID
      WHERE d.DAT_BIS_HIST = '9999-12-31'

persistings:
  DWH.FACT_Orders_T:
    description: Order numbers only grow, so only the new orders are read.
    source: DWH.FACT_Orders
    package: Persist_Facts
    type: incremental
    incremental_column: OrderID

  DWH.FACT_OrderLines_T:
    description: Loaded beside the old rows, which readers see until the switch.
    source: DWH.FACT_OrderLines
    package: Persist_Facts
    type: full
    replacement: partition_switching
    indexes:
      - columns: [ProductID]
