spark:
  spark.sql.session.timeZone: UTC
  spark.sql.shuffle.partitions: 2

# Relative to the project folder.
paths:
  raw: data/raw
  bronze: data/bronze
  silver: data/silver
  gold: data/gold

cleaning:
  min_energy_wh: 500

billing:
  member_discount: 0.10
  idle_grace_minutes: 10
  idle_fee_eur_per_minute: 0.05
  exchange_rates:
    EUR: 1.0
    NOK: 0.0855
    SEK: 0.0905

report:
  table: site_daily
  start_date: 2025-03-03
  end_date: 2025-03-06
  open_hours: 15 # every car park is open from 07:00 to 22:00
  countries: ["DE", "FI", "NL", "NO", "SE"]
