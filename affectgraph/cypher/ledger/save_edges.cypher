// Create or replace the Emotion Edges in $rows (source, target, edge).
CYPHER 25
UNWIND $rows AS row
MATCH (a:Scenario {ag_key: $owner + 's:' + row.source})
MATCH (b:Scenario {ag_key: $owner + 's:' + row.target})
MERGE (a)-[e:EMOTION_EDGE {relation: row.edge.relation}]->(b)
SET e = row.edge
