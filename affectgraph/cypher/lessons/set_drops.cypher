// Set when the sentences of the notes in $rows were dropped, even to an earlier time or to none.
CYPHER 25
UNWIND $rows AS row
MATCH (n:LessonNote {ag_key: row.ag_key})
SET n.dropped_at = row.dropped_at
