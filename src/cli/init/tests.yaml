# `dwhc test` runs each of these in an empty database.
tests:
  a move keeps the old city:
    loads:
      - at: 2025-01-01
        IMP.Customers: [{CustomerID: 1, Company: Quarry Bakery, City: Ghent}]
      - at: 2025-02-01
        IMP.Customers: [{CustomerID: 1, Company: Quarry Bakery, City: Lille}]
    expect:
      STG.Customers:
        - {City: Ghent, DAT_VON_HIST: 2025-01-01, DAT_BIS_HIST: 2025-02-01}
        - {City: Lille, DAT_VON_HIST: 2025-02-01, DAT_BIS_HIST: 9999-12-31}
      DWH.CustomersByCity_T:
        - {City: Lille, Customers: 1}

  a customer that is delivered twice is refused:
    loads:
      - IMP.Customers: [{CustomerID: 1, Company: Quarry Bakery}, {CustomerID: 1, Company: Harbour Books}]
        fails: duplicate
