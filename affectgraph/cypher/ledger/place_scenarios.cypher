// Attach each scenario of $rows (key, domain, parent) to its user, domain and parent.
CYPHER 25
UNWIND $rows AS row
MATCH (s:Scenario {ag_key: row.key})
MATCH (d:Domain {ag_key: $owner + 'd:' + row.domain})
CALL (s) { MATCH (s)-[old:IN_DOMAIN|PART_OF]->() DELETE old }
CREATE (s)-[:IN_DOMAIN]->(d)
CALL (s) { MATCH (p:Persona {ag_key: $owner}) MERGE (p)-[:REMEMBERS]->(s) }
WITH s, row
MATCH (parent:Scenario {ag_key: $owner + 's:' + row.parent})
CREATE (s)-[:PART_OF]->(parent)
