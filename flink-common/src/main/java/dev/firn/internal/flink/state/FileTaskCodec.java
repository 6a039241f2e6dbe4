package dev.firn.internal.flink.state;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.write.WrittenFiles;
import dev.firn.internal.table.manifest.DataFileCodec;
import dev.firn.internal.table.manifest.DeleteFile;
import dev.firn.internal.table.partition.PartitionSpecJson;
import dev.firn.internal.table.scan.FileTask;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** File tasks in binary form. Savepoints hold it, so a change needs a new version of a split. */
public final class FileTaskCodec {
  private FileTaskCodec() {}

  public static void write(DataOutput out, FileTask task) throws IOException {
    DataFileCodec.write(out, task.file());
    out.writeUTF(PartitionSpecJson.format(task.spec()));
    out.writeLong(task.sequenceNumber());
    Serializers.writeNullable(out, task.firstRowId(), DataOutput::writeLong);
    Serializers.writeList(out, task.deletes(), FileTaskCodec::writeDeletes);
  }

  public static FileTask read(DataInput in) throws IOException {
    return new FileTask(
        DataFileCodec.read(in),
        PartitionSpecJson.parse(in.readUTF()),
        in.readLong(),
        Serializers.readNullable(in, DataInput::readLong),
        Serializers.readList(in, FileTaskCodec::readDeletes));
  }

  /** Writes each delete file once, since one may apply to every task. */
  public static void writeAll(DataOutput out, List<FileTask> tasks) throws IOException {
    Map<String, Integer> numbers = new HashMap<>();
    List<DeleteFile> distinct = new ArrayList<>();
    for (FileTask task : tasks) {
      for (DeleteFile deletes : task.deletes()) {
        if (numbers.putIfAbsent(deletes.id(), distinct.size()) == null) {
          distinct.add(deletes);
        }
      }
    }
    Serializers.writeList(out, distinct, FileTaskCodec::writeDeletes);
    Serializers.writeList(
        out,
        tasks,
        (to, task) -> {
          write(to, task.withDeletes(List.of()));
          Serializers.writeList(
              to,
              task.deletes(),
              (list, deletes) -> list.writeInt(requireNonNull(numbers.get(deletes.id()))));
        });
  }

  public static List<FileTask> readAll(DataInput in) throws IOException {
    List<DeleteFile> distinct = Serializers.readList(in, FileTaskCodec::readDeletes);
    return Serializers.readList(
        in,
        from ->
            read(from)
                .withDeletes(Serializers.readList(from, list -> distinct.get(list.readInt()))));
  }

  public static void writeFlush(DataOutput out, WrittenFiles flush) throws IOException {
    Serializers.writeList(out, flush.dataFiles(), DataFileCodec::write);
    Serializers.writeList(out, flush.deleteFiles(), FileTaskCodec::writeDeletes);
  }

  public static WrittenFiles readFlush(DataInput in) throws IOException {
    return new WrittenFiles(
        Serializers.readList(in, DataFileCodec::read),
        Serializers.readList(in, FileTaskCodec::readDeletes));
  }

  public static void writeDeletes(DataOutput out, DeleteFile deletes) throws IOException {
    DataFileCodec.write(out, deletes.file());
    out.writeLong(deletes.sequenceNumber());
    Serializers.writeList(out, deletes.equalityIds(), DataOutput::writeInt);
    Serializers.writeNullable(out, deletes.dataFile(), DataOutput::writeUTF);
    Serializers.writeNullable(
        out,
        deletes.blob(),
        (to, blob) -> {
          to.writeLong(blob.offset());
          to.writeLong(blob.length());
        });
  }

  public static DeleteFile readDeletes(DataInput in) throws IOException {
    return new DeleteFile(
        DataFileCodec.read(in),
        in.readLong(),
        Serializers.readList(in, DataInput::readInt),
        Serializers.readNullable(in, DataInput::readUTF),
        Serializers.readNullable(
            in, from -> new DeleteFile.Blob(from.readLong(), from.readLong())));
  }
}
