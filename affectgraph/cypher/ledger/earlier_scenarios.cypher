// The 40 scenarios other than $id last active between $since and $at, latest first. Beyond the
// first, only those that left a feeling and share two of $keywords.
CYPHER 25
MATCH (s:Scenario {ag_user: $user})
WHERE $since <= s.last_at <= $at AND s.uid <> $id
WITH s ORDER BY s.ag_user DESC, s.last_at DESC LIMIT 40
WITH s ORDER BY s.last_at DESC, s.uid
WITH collect(s) AS recent
UNWIND recent AS s
WITH s, s = recent[0] AS latest, size([k IN s.keywords WHERE k IN $keywords]) AS shared
WHERE s.left IS NOT NULL AND (latest OR shared >= 2)
RETURN properties(s) AS scenario, latest
