// How many scenarios match, and $limit of them from $offset on, the latest first. They were last
// active from $since to $until. A null $project, $domain, $ending, $cold, $pinned or $words does not
// filter.
CYPHER 25
MATCH (s:Scenario {ag_user: $user})
WHERE $since <= s.last_at <= $until
  AND ($project IS NULL OR coalesce(s.project, '') = $project)
  AND ($domain IS NULL OR s.domain = $domain) AND ($ending IS NULL OR s.ending = $ending)
  AND ($cold IS NULL OR s.cold = $cold) AND ($pinned IS NULL OR s.pinned = $pinned)
  AND ($words IS NULL OR toLower(s.title) CONTAINS toLower($words))
WITH s ORDER BY s.last_at DESC, s.uid
WITH collect(s) AS found
RETURN size(found) AS total, [s IN found[$offset..$offset + $limit] | properties(s)] AS scenarios
