// How many entries the log has, the sum of their numbers, and their domains. No parameters.
CYPHER 25
MATCH (l:Signal {ag_user: $user}) WHERE l.at IS NOT NULL
RETURN count(l) AS count, sum(l.number) AS sum, collect(DISTINCT l.domain) AS domains
