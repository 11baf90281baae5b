# Where deliveries land.
tables:
  IMP.Customers:
    csv: ../data/customers.csv # `dwhc run` replaces the table's rows with the file's
    primary_key: CustomerID
    columns:
      CustomerID: <int>
      Company: <text> not null
      City: <text>
      Tariff: <text>

# Every version of every record, valid from DAT_VON_HIST until DAT_BIS_HIST.
historizations:
  STG.Customers:
    source: IMP.Customers
    package: History
    scd: 2 # a change starts a new version
    columns:
      Company: {scd: 1} # a change is a correction, and overwrites

# Views, in plain SQL. dwhc works out their columns and their order.
transformations:
  DWH.CustomersByCity:
    sql: |
      SELECT City, COUNT(*) AS Customers
      FROM STG.Customers
      WHERE DAT_BIS_HIST = '9999-12-31'
      GROUP BY City

# Tables that store a view's rows.
persistings:
  DWH.CustomersByCity_T:
    source: DWH.CustomersByCity
    package: Reports
