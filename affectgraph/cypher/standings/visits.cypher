// For each of $users, their $limit latest scenarios between $since and $now, each with its open or
// missed deadlines. Coding work is left out: all in a folder or a coding agent, and that of a project
// or a chat app. A customer's report of a bug has neither. Unless $projects is null, they are from
// those, where '' is none. It is not about a single user.
CYPHER 25
UNWIND $users AS user
RETURN user, COLLECT {
  MATCH (s:Scenario {ag_user: user}) USING INDEX SEEK s:Scenario(ag_user, last_at)
  WHERE s.last_at >= $since AND s.opened_at <= $now
    AND (s.client IS NULL OR s.client IN $chat_apps)
    AND (s.domain <> 'coding' OR coalesce(s.project, s.client) IS NULL)
    AND NOT coalesce(s.project, '') =~ '([A-Za-z]:)?[/\\\\].*'
    AND ($projects IS NULL OR coalesce(s.project, '') IN $projects)
  WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT $limit
  RETURN s {
    .uid, .opened_at, .last_at, .ending, .tally, satisfaction: s.mood[1],
    continues: EXISTS { ()-[:EMOTION_EDGE {relation: 'continues'}]->(s) },
    promises: COLLECT {
      MATCH (s)-[:EXPECTS]->(x)
      WHERE x.by IS NOT NULL AND x.outcome IN ['pending', 'unconfirmed', 'missed']
      RETURN properties(x)
    }
  }
} AS visits
