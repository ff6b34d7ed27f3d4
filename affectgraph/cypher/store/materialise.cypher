// Store current values, for plain Cypher and dashboards, on the nodes in $rows (key, values). The
// mood that they are worked out from is left alone.
CYPHER 25
UNWIND $rows AS row
CALL (row) {
  MATCH (n:Scenario {ag_key: row.key}) RETURN n
  UNION ALL
  MATCH (n:Domain {ag_key: row.key}) RETURN n
}
SET n += row.values
