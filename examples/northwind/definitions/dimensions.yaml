transformations:
  DWH.DIM_Customers:
    description: Every version of every customer.
    primary_key: SATZ_ID
    sql: |
      SELECT SATZ_ID, DAT_VON_HIST, DAT_BIS_HIST,
             CustomerID, CompanyName, City, Country, CreditLimit, CustomerSince,
             CompanyName + N' (' + ISNULL(City, N'unknown') + N')' AS DisplayName
      FROM STG.Customers

  DWH.DIM_Products:
    description: Today's catalogue.
    primary_key: ProductID
    sql: |
      SELECT p.ProductID, p.ProductName, ISNULL(c.CategoryName, N'Other') AS CategoryName,
             p.UnitPrice, p.UnitsInStock, p.Discontinued,
             IIF(p.Discontinued = 0 AND p.UnitsInStock > 0, N'on sale', N'unavailable') AS [Availability]
      FROM STG.Products AS p
      LEFT JOIN STG.Categories AS c ON c.CategoryID = p.CategoryID AND c.DAT_BIS_HIST = '9999-12-31'
      WHERE p.DAT_BIS_HIST = '9999-12-31'

  DWH.DIM_Shippers:
    description: The carriers. Their history is not kept.
    primary_key: ShipperID
    sql: SELECT ShipperID, CompanyName AS ShipperName FROM IMP.Shippers

persistings:
  DWH.DIM_Customers_T:
    description: Takes new and current versions; closed ones are final.
    source: DWH.DIM_Customers
    package: Persist_Dimensions
    type: historical
    indexes:
      - columns: [CustomerID]

  DWH.DIM_Products_T:
    description: Writes only the products that changed.
    source: DWH.DIM_Products
    package: Persist_Dimensions
    type: merge

  DWH.DIM_Shippers_T:
    description: Small enough to empty and refill.
    source: DWH.DIM_Shippers
    package: Persist_Dimensions
    type: full
    replacement: truncate
