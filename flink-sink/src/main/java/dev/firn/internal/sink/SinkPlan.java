package dev.firn.internal.sink;

import dev.firn.internal.data.WriteTarget;
import dev.firn.internal.table.TableAddress;
import java.io.Serializable;

/**
 * What is fixed about a sink when its job graph is built.
 *
 * @param ownerId is in the name of every file that the sink writes
 */
public record SinkPlan(TableAddress address, String tableUuid, String ownerId, WriteTarget target)
    implements Serializable {}
