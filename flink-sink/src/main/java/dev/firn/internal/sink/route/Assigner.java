package dev.firn.internal.sink.route;

import dev.firn.internal.data.upsert.PrimaryKey;
import dev.firn.internal.data.vector.BytesDictionary;
import dev.firn.internal.data.vector.ColumnVector;
import dev.firn.internal.data.vector.IntVector;
import dev.firn.internal.data.vector.KeyEncoder;
import dev.firn.internal.data.vector.StructVector;
import dev.firn.internal.data.write.Partitioner;
import dev.firn.internal.sink.plan.DistributionMode;
import dev.firn.internal.sink.plan.SinkPlan;
import java.util.List;
import java.util.Optional;

/** Chooses the writer of each row. All routers send the rows of one primary key to one writer. */
interface Assigner {
  /**
   * Appends the position of every row to the list of its writer. Those of one key stay in order.
   */
  void assign(StructVector rows, List<IntVector> rowsByWriter);

  /** Called at each barrier. */
  default void fade() {}

  static Assigner of(SinkPlan plan, int writers) {
    Optional<PrimaryKey> key = plan.key();
    if (key.isEmpty()) {
      return byPartition(plan, new Balancer(plan.distribution(), writers));
    }
    return plan.routesByPartition()
        ? byPartition(plan, new Balancer(DistributionMode.HASH, writers))
        : byKey(key.get());
  }

  private static Assigner byPartition(SinkPlan plan, Balancer balancer) {
    Partitioner partitioner = new Partitioner(plan.target().spec(), plan.target().schema());
    return new Assigner() {
      @Override
      public void assign(StructVector rows, List<IntVector> rowsByWriter) {
        balancer.assign(partitioner.group(rows), rowsByWriter);
      }

      @Override
      public void fade() {
        balancer.fade();
      }
    };
  }

  private static Assigner byKey(PrimaryKey key) {
    KeyEncoder encoder = new KeyEncoder();
    return (rows, rowsByWriter) -> {
      List<ColumnVector> columns = key.vectors(rows);
      for (int row = 0; row < rows.size(); row++) {
        int length = encoder.encode(columns, row);
        rowsByWriter
            .get(BytesDictionary.partOf(encoder.bytes(), 0, length, rowsByWriter.size(), 0))
            .append(row);
      }
    };
  }
}
