// The events in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (e:Event {ag_key: $owner + id})
RETURN properties(e) AS event
