package dev.firn.internal.table.storage;

import dev.firn.FirnException;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A view of other storage that refuses to show what is in a file. */
public record WriteOnlyStorage(Storage storage, String refusal) implements Storage {
  @Override
  public InputFile open(String location) {
    throw new FirnException(refusal);
  }

  @Override
  public OutputFile create(String location) throws IOException {
    return storage.create(location);
  }

  @Override
  public void checkCanPublish(String directory) throws IOException {
    storage.checkCanPublish(directory);
  }

  @Override
  public void probePublishing(String directory) throws IOException {
    storage.probePublishing(directory);
  }

  @Override
  public boolean publish(String location, byte[] content) throws IOException {
    return storage.publish(location, content);
  }

  @Override
  public void replace(String location, byte[] content) throws IOException {
    storage.replace(location, content);
  }

  @Override
  public Optional<FileInfo> stat(String location) throws IOException {
    return storage.stat(location);
  }

  @Override
  public List<String> list(String directory) throws IOException {
    return storage.list(directory);
  }

  @Override
  public List<String> listDirectories(String directory) throws IOException {
    return storage.listDirectories(directory);
  }

  @Override
  public void walk(String directory, Consumer<String> visitor) throws IOException {
    storage.walk(directory, visitor);
  }

  @Override
  public void delete(String location) throws IOException {
    storage.delete(location);
  }

  @Override
  public void deleteQuietly(Collection<String> locations) {
    storage.deleteQuietly(locations);
  }
}
