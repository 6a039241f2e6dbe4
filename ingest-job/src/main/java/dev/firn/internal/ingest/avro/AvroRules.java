package dev.firn.internal.ingest.avro;

import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.ingest.infer.Hints;
import dev.firn.internal.ingest.infer.Limits;
import java.io.Serializable;

/**
 * What the flags say about reading Avro.
 *
 * @param evolves whether the job may add columns
 */
public record AvroRules(Limits limits, Hints hints, Times times, boolean evolves)
    implements Serializable {}
