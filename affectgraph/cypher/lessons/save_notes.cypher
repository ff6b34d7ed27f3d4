// Add the notes in $rows. A sentence keeps its latest drop and its first briefing.
CYPHER 25
UNWIND $rows AS row
MERGE (n:LessonNote {ag_key: row.ag_key})
SET n.ag_user = $user, n.uid = row.uid,
  n.dropped_at = CASE WHEN n.dropped_at > row.dropped_at THEN n.dropped_at
    ELSE coalesce(row.dropped_at, n.dropped_at) END,
  n.briefed_at = CASE WHEN n.briefed_at < row.briefed_at THEN n.briefed_at
    ELSE coalesce(row.briefed_at, n.briefed_at) END
