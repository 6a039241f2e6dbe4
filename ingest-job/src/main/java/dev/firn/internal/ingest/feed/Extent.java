package dev.firn.internal.ingest.feed;

/**
 * The offsets that a Kafka partition has.
 *
 * @param stable the offset up to which a consumer gets now, which an open transaction holds back
 * @param end the offset that comes next
 * @param leaderEpoch of its leader now, or negative
 */
record Extent(String topicId, long first, long stable, long end, int leaderEpoch) {}
