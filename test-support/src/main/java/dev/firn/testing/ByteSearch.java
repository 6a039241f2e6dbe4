package dev.firn.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;

/** Looks for a text in every name and every byte below a directory, also where it is compressed. */
public final class ByteSearch {
  private ByteSearch() {}

  /** The paths that hold it, relative to the directory. */
  public static List<String> find(Path directory, String text) throws IOException {
    List<String> found = new ArrayList<>();
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path path : paths.sorted().toList()) {
        String name = directory.relativize(path).toString();
        if (name.contains(text) || (Files.isRegularFile(path) && content(path).contains(text))) {
          found.add(name);
        }
      }
    }
    return found;
  }

  /** Its bytes, which include footers and indexes, followed by all that they decompress to. */
  private static String content(Path file) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    all.write(Files.readAllBytes(file));
    String raw = all.toString(ISO_8859_1);
    if (raw.startsWith("PAR1")) {
      addPages(file, all);
    } else if (raw.startsWith("Obj\1")) {
      addBlocks(file, all);
    } else if (raw.startsWith("PFA1")) {
      addBlobs(file, all);
    } else if (raw.startsWith("\037\213")) {
      try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
        in.transferTo(all);
      }
    }
    return all.toString(ISO_8859_1);
  }

  private static void addPages(Path file, ByteArrayOutputStream all) throws IOException {
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      for (PageReadStore group = reader.readNextRowGroup();
          group != null;
          group = reader.readNextRowGroup()) {
        for (ColumnDescriptor column : reader.getFileMetaData().getSchema().getColumns()) {
          PageReader pages = group.getPageReader(column);
          DictionaryPage dictionary = pages.readDictionaryPage();
          if (dictionary != null) {
            dictionary.getBytes().writeAllTo(all);
          }
          for (DataPage page = pages.readPage(); page != null; page = pages.readPage()) {
            (page instanceof DataPageV1 first ? first.getBytes() : ((DataPageV2) page).getData())
                .writeAllTo(all);
          }
        }
      }
    }
  }

  private static void addBlocks(Path file, ByteArrayOutputStream all) throws IOException {
    try (DataFileStream<Object> blocks =
        new DataFileStream<>(Files.newInputStream(file), new GenericDatumReader<>())) {
      while (blocks.hasNext()) {
        add(blocks.nextBlock(), all);
      }
    }
  }

  private static void addBlobs(Path file, ByteArrayOutputStream all) throws IOException {
    try (PuffinReader reader =
        Puffin.read(org.apache.iceberg.Files.localInput(file.toFile())).build()) {
      reader.readAll(reader.fileMetadata().blobs()).forEach(blob -> add(blob.second(), all));
    }
  }

  private static void add(ByteBuffer bytes, ByteArrayOutputStream all) {
    byte[] copy = new byte[bytes.remaining()];
    bytes.duplicate().get(copy);
    all.writeBytes(copy);
  }
}
