// For each scenario: when it was active, its counts, and whether it was derived before version $derived.
// One of format 1 has no `touched_at`, and so may have been touched at any time.
CYPHER 25
MATCH (s:Scenario) WHERE s.ag_key STARTS WITH $owner
RETURN s.uid AS id, s.opened_at AS opened_at, s.last_at AS last_at,
  coalesce(s.touched_at, Infinity) AS touched_at, s.tally AS tally,
  coalesce(s.derived, 0) < $derived AS is_outdated, coalesce(s.awaits_links, false) AS awaits_links
