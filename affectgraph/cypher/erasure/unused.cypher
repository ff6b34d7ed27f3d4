// Delete the domain $domain if nothing uses it. Returns whether a scenario has the type $type.
CYPHER 25
MATCH (d:Domain {ag_key: $owner + 'd:' + $domain})
WITH d, size(d.keywords) = 0 AND NOT EXISTS { (d)--() } AS unused
CALL (d, unused) { FILTER unused DELETE d }
RETURN unused, CASE WHEN $type IS NULL THEN false ELSE EXISTS {
  MATCH (other:Scenario) WHERE other.ag_key STARTS WITH $owner AND other.type = $type
} END AS type_in_use
