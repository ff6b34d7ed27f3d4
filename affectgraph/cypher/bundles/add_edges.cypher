// Create those Emotion Edges of $rows (source, target, edge) that do not exist yet.
CYPHER 25
UNWIND $rows AS row
MATCH (a:Scenario {ag_key: $owner + 's:' + row.source})
MATCH (b:Scenario {ag_key: $owner + 's:' + row.target})
MERGE (a)-[e:EMOTION_EDGE {relation: row.edge.relation}]->(b)
ON CREATE SET e = row.edge
