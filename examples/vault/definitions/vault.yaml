# A hub or a link gets each key once, and keeps it for good.
x-keys: &keys {package: Keys, use_hash_key: true, scd: 0, missing_records: do_not_close}
# A satellite gets a version whenever what describes a key changes.
x-satellite: &satellite {package: Satellites, use_hash_key: true, scd: 2, missing_records: do_not_close}

historizations:
  vault.hub_berth:
    <<: *keys
    source: stage.berths
    columns: {quay: {exclude: true}, length_m: {exclude: true}}

  vault.hub_vessel:
    <<: *keys
    source: stage.vessels
    columns: {vessel_name: {exclude: true}, flag: {exclude: true}}

  vault.link_lease:
    <<: *keys
    source: stage.leases
    columns: {berth_no: {exclude: true}, vessel_no: {exclude: true}}

  vault.sat_berth:
    <<: *satellite
    source: stage.berths
    columns: {berth_no: {exclude: true}}

  vault.sat_vessel:
    <<: *satellite
    source: stage.vessels
    columns: {vessel_no: {exclude: true}}

  vault.sat_lease_effectivity:
    <<: *satellite
    description: When each lease held. It ends when the lease is no longer delivered.
    source: stage.leases
    missing_records: close
    columns:
      berth_no: {exclude: true}
      vessel_no: {exclude: true}
      berth_hk: {exclude: true}
      vessel_hk: {exclude: true}
