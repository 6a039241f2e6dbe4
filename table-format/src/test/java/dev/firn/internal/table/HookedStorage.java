package dev.firn.internal.table;

import dev.firn.internal.table.storage.FileInfo;
import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.OutputFile;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Local storage whose calls a test can watch, precede with other work, or make fail. */
public class HookedStorage implements Storage {
  private final Storage local = new LocalStorage();
  public final List<String> opened = new ArrayList<>();

  @Override
  public InputFile open(String location) throws IOException {
    opened.add(location);
    return local.open(location);
  }

  @Override
  public OutputFile create(String location) throws IOException {
    return local.create(location);
  }

  @Override
  public boolean publish(String location, byte[] content) throws IOException {
    return local.publish(location, content);
  }

  @Override
  public void replace(String location, byte[] content) throws IOException {
    local.replace(location, content);
  }

  @Override
  public Optional<FileInfo> stat(String location) throws IOException {
    return local.stat(location);
  }

  @Override
  public List<String> list(String directory) throws IOException {
    return local.list(directory);
  }

  @Override
  public List<String> listDirectories(String directory) throws IOException {
    return local.listDirectories(directory);
  }

  @Override
  public void walk(String directory, Consumer<String> visitor) throws IOException {
    local.walk(directory, visitor);
  }

  @Override
  public void delete(String location) throws IOException {
    local.delete(location);
  }
}
