// Set the affinity of each pair of domains in $rows (first, second, weight).
CYPHER 25
UNWIND $rows AS row
MATCH (a:Domain {ag_key: $owner + 'd:' + row.first})
MATCH (b:Domain {ag_key: $owner + 'd:' + row.second})
MERGE (a)-[r:RELATED]-(b)
SET r.weight = row.weight
