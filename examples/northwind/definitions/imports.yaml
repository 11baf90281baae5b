# Where each day's delivery lands.
tables:
  IMP.Categories:
    description: All product categories.
    csv: ../data/day1/categories.csv
    primary_key: CategoryID
    columns:
      CategoryID: int
      CategoryName: nvarchar(15) not null

  IMP.Products:
    description: The whole catalogue, with today's prices and stock.
    csv: ../data/day1/products.csv # a spreadsheet: a title, semicolons and decimal commas
    primary_key: ProductID
    columns:
      ProductID: int
      ProductName: nvarchar(40) not null
      CategoryID: int
      UnitPrice:
        type: money
        description: The list price. An order line has its own.
      UnitsInStock: smallint
      Discontinued: bit not null

  IMP.Customers:
    description: All companies that have an account.
    csv: ../data/day1/customers.csv
    primary_key: CustomerID
    columns:
      CustomerID: nchar(5)
      CompanyName: nvarchar(40) not null
      City: nvarchar(15)
      Country: nvarchar(15)
      CreditLimit: money
      CustomerSince:
        type: date
        description: The day on which the account was opened. The source resets it when a customer moves.

  IMP.Shippers:
    description: The carriers under contract.
    csv: ../data/day1/shippers.csv
    primary_key: ShipperID
    columns:
      ShipperID: int
      CompanyName: nvarchar(40) not null

  IMP.Orders:
    description: The orders that were placed or shipped since the last delivery.
    csv: ../data/day1/orders.csv
    primary_key: OrderID
    columns:
      OrderID: int
      CustomerID: nchar(5) not null
      OrderDate: date not null
      ShippedDate: date
      ShipVia: int
      Freight: money

  IMP.OrderDetails:
    description: The order lines that were added or changed since the last delivery.
    csv: ../data/day1/order_details.csv
    hash_key: VAULT_HUB_ID
    columns:
      OrderID: int not null
      ProductID: int not null
      UnitPrice: money not null
      Quantity: smallint not null
      Discount:
        type: decimal(3,2) not null
        description: A share of the price, from 0 to 1.
      VAULT_HUB_ID:
        hash_of: [OrderID, ProductID]
        description: Identifies a line with one column.
