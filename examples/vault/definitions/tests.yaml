tests:
  a new flag reaches the satellite and not the hub:
    loads:
      - {at: 2025-05-01, imp.leases: [{berth_no: A1, vessel_no: V100, flag: NL}]}
      - {at: 2025-05-02, imp.leases: [{berth_no: A1, vessel_no: V100, flag: MT}]}
    expect:
      vault.hub_vessel:
        # The SHA-256 of `4:V100`.
        - {vessel_hk: e8f73352a0ae42948caa3c648d8d65271bd9ed6355c5c06c089315ddddf57b1f, load_date: 2025-05-01}
      vault.sat_vessel:
        - {flag: NL, load_end_date: 2025-05-02}
        - {flag: MT, load_end_date: 9999-12-31}

  a lease that returns keeps its one link:
    loads:
      - {at: 2025-05-01, imp.leases: [{berth_no: A1, vessel_no: V100, vessel_name: Kittiwake}]}
      - {at: 2025-05-02, imp.leases: [{berth_no: A1, vessel_no: V200, vessel_name: Sea Aster}]}
      - {at: 2025-05-03, imp.leases: [{berth_no: A1, vessel_no: V100, vessel_name: Kittiwake}]}
    expect:
      vault.link_lease: [{load_date: 2025-05-01}, {load_date: 2025-05-02}]
      mart.leases:
        - {vessel_name: Kittiwake, leased_from: 2025-05-01, leased_until: 2025-05-02}
        - {vessel_name: Sea Aster, leased_from: 2025-05-02, leased_until: 2025-05-03}
        - {vessel_name: Kittiwake, leased_from: 2025-05-03, leased_until: 9999-12-31}
