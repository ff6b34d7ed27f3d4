// How many scenarios match, and $limit of them from $offset on, the latest first. They were active
// at some time from $since to $until. A null $ids, $project, $domain, $client, $ending, $cold,
// $pinned or $words does not filter.
CYPHER 25
MATCH (s:Scenario {ag_user: $user})
WHERE s.last_at >= $since AND s.opened_at <= $until AND ($ids IS NULL OR s.uid IN $ids)
  AND ($project IS NULL OR coalesce(s.project, '') = $project)
  AND NOT coalesce(s.project, '') IN $without
  AND ($domain IS NULL OR s.domain = $domain) AND ($ending IS NULL OR s.ending = $ending)
  AND ($client IS NULL OR s.client = $client)
  AND ($cold IS NULL OR s.cold = $cold) AND ($pinned IS NULL OR s.pinned = $pinned)
  AND ($words IS NULL OR toLower(s.title) CONTAINS toLower(trim($words)))
WITH s ORDER BY s.last_at DESC, s.uid
WITH collect(s) AS found
RETURN size(found) AS total,
  [s IN found[$offset..$offset + $limit] | [s.uid, s.project, s.last_at, s.ending, s.tally]] AS rows
