-- Use, takings and reliability of each site, by local day.
WITH sites AS (
    SELECT
        site_id,
        site_name,
        country,
        COUNT(DISTINCT charger_id) AS chargers
    FROM chargers
    WHERE country IN ({countries})
    GROUP BY site_id, site_name, country
),

daily AS (
    SELECT
        site_id,
        charge_date,
        COUNT(*) AS charges,
        COUNT_IF(account_id IS NULL) AS guest_charges,
        SUM(CASE WHEN idle_minutes > {grace_minutes} THEN 1 ELSE 0 END) AS overstays,
        MIN(started_local) AS first_started,
        SUM(plugged_minutes) AS plugged_minutes,
        SUM(energy_wh) / 1000 AS energy_kwh,
        SUM(amount_eur) AS revenue_eur,
        SUM(idle_fee_eur) AS idle_fees_eur
    FROM charges
    WHERE status = 'completed'
        AND charge_date BETWEEN DATE '{start_date}' AND DATE '{end_date}'
    GROUP BY site_id, charge_date
),

failures AS (
    SELECT
        site_id,
        charge_date,
        COUNT(*) AS failed_charges
    FROM charges
    WHERE status <> 'completed'
    GROUP BY site_id, charge_date
)

SELECT
    d.site_id,
    s.site_name,
    s.country,
    d.charge_date,
    d.charges,
    d.guest_charges,
    d.overstays,
    COALESCE(f.failed_charges, 0) AS failed_charges,
    DATE_FORMAT(d.first_started, 'HH:mm') AS first_start,
    ROUND(100 * d.plugged_minutes / (s.chargers * {open_hours} * 60), 1) AS utilisation_pct,
    ROUND(d.energy_kwh, 1) AS energy_kwh,
    d.revenue_eur,
    d.idle_fees_eur,
    SUM(d.revenue_eur) OVER (
        PARTITION BY d.site_id ORDER BY d.charge_date
    ) AS revenue_to_date_eur
FROM daily AS d
JOIN sites AS s
    ON s.site_id = d.site_id
LEFT JOIN failures AS f
    ON f.site_id = d.site_id AND f.charge_date = d.charge_date
