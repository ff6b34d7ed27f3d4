// Delete the emptied scenario $id and its log entries, whose keys start with $log. Rewrite the
// $calls that named it. Returns whether another scenario has its $type, and deletes its domain if
// nothing else uses that.
CYPHER 25
MATCH (s:Scenario {ag_key: $owner + 's:' + $id})-[:IN_DOMAIN]->(d:Domain)
CALL () { MATCH (l:Signal) WHERE l.ag_key STARTS WITH $owner + $log DELETE l }
CALL () { UNWIND $calls AS row MATCH (e:Event {ag_key: row.ag_key}) SET e = row }
CALL (s) { MATCH (s)<-[:PART_OF]-(child) REMOVE child.parent }
DETACH DELETE s
WITH d, size(d.keywords) = 0 AND NOT EXISTS { (d)--() } AS unused
CALL (d, unused) { FILTER unused DELETE d }
RETURN unused, EXISTS {
  MATCH (other:Scenario) WHERE other.ag_key STARTS WITH $owner AND other.type = $type
} AS type_in_use
