tables:
  imp.leases:
    description: Which vessel leases each berth today. A vessel can lease several.
    csv: ../data/day1/leases.csv
    columns:
      berth_no: varchar(10) not null
      quay: varchar(20)
      length_m: integer
      vessel_no: varchar(10) not null
      vessel_name: varchar(40)
      flag: char(2)

# One view for each business key, which dwhc hashes to the same 32 bytes on every engine.
transformations:
  stage.berths:
    sql: SELECT berth_no, quay, length_m FROM imp.leases
    hash_key: berth_hk
    columns:
      berth_hk: {hash_of: [berth_no]}

  stage.vessels:
    sql: SELECT DISTINCT vessel_no, vessel_name, flag FROM imp.leases
    hash_key: vessel_hk
    columns:
      vessel_hk: {hash_of: [vessel_no]}

  stage.leases:
    sql: SELECT berth_no, vessel_no FROM imp.leases
    hash_key: lease_hk
    columns:
      lease_hk: {hash_of: [berth_no, vessel_no]}
      berth_hk: {hash_of: [berth_no]}
      vessel_hk: {hash_of: [vessel_no]}
