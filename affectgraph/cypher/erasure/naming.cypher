// The scenarios that name the scenario $id: by an edge, as their parent, or in a belief's evidence.
CYPHER 25
MATCH (:Scenario {ag_key: $owner + 's:' + $id})-[:EMOTION_EDGE]-(other)
RETURN other.uid AS id
UNION
MATCH (:Scenario {ag_key: $owner + 's:' + $id})<-[:PART_OF]-(other)
RETURN other.uid AS id
UNION
MATCH (other:Scenario {ag_citing: $owner}) WHERE $id IN other.cites
RETURN other.uid AS id
