packages:
  HIST_MasterData: {type: historization}
  HIST_Sales: {type: historization}

historizations:
  STG.Categories:
    description: Categories under their latest names.
    source: IMP.Categories
    package: HIST_MasterData
    scd: 1
    empty_source: stop_without_error # delivered only when one changes

  STG.Products:
    description: A version for each price. Stock changes daily and is overwritten.
    source: IMP.Products
    package: HIST_MasterData
    columns:
      UnitsInStock: {scd: 1}

  STG.Customers:
    description: A version for each name and address.
    source: IMP.Customers
    package: HIST_MasterData
    columns:
      CreditLimit: {scd: 1}
      CustomerSince: {scd: 0}

  STG.Orders:
    description: One version of each order, which starts when the order first arrives.
    source: IMP.Orders
    package: HIST_Sales
    scd: 1
    missing_records: do_not_close

  STG.OrderDetails:
    description: A version for each amendment of an order line.
    source: IMP.OrderDetails
    package: HIST_Sales
    use_hash_key: true
    missing_records: do_not_close
