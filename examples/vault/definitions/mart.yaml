transformations:
  mart.leases:
    description: Every lease that has held, with its vessel as it is today.
    sql: |
      SELECT b.berth_no, v.vessel_name, v.flag, e.load_date AS leased_from, e.load_end_date AS leased_until
      FROM vault.link_lease AS l
      JOIN vault.sat_lease_effectivity AS e ON e.lease_hk = l.lease_hk
      JOIN vault.hub_berth AS b ON b.berth_hk = l.berth_hk
      JOIN vault.sat_vessel AS v ON v.vessel_hk = l.vessel_hk AND v.load_end_date = '9999-12-31'
