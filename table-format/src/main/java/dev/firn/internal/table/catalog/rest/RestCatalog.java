package dev.firn.internal.table.catalog.rest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.CommitConflictException;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.catalog.ManagedCatalog;
import dev.firn.internal.table.catalog.Namespaces;
import dev.firn.internal.table.catalog.Purge;
import dev.firn.internal.table.catalog.Sharing;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.catalog.Views;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.resolve.AnyStorage;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server keeps the tables and writes their metadata files. */
public final class RestCatalog implements ManagedCatalog {
  /** The option by which a drop deletes the table's files. */
  public static final String PURGE_ON_DROP = "purge-on-drop";

  private static final int RESTORE_ATTEMPTS = 10;
  private static final Logger LOG = LoggerFactory.getLogger(RestCatalog.class);

  private record Loaded(TableMetadata metadata, String location, Optional<String> etag) {}

  private final RestClient client;
  private final Routes routes;
  private final boolean purgeOnDrop;
  private final Map<TableName, Loaded> known = new HashMap<>();
  private final Set<TableName> restricted = ConcurrentHashMap.newKeySet();
  private final Map<TableName, Lease<StorageGrant>> grants = new ConcurrentHashMap<>();

  public RestCatalog(URI uri, Map<String, String> options) {
    client = new RestClient(uri, options);
    routes = new Routes(client);
    purgeOnDrop = new TableProperties(options).flag(PURGE_ON_DROP, false);
  }

  @Override
  public Optional<TableMetadata> load(TableName name) throws IOException {
    Loaded last = known.get(name);
    RestClient.Request request =
        new RestClient.Request(
            "load the table " + name,
            path(name) + "?snapshots=all",
            last == null
                ? Map.of()
                : last.etag().map(etag -> Map.of("If-None-Match", etag)).orElse(Map.of()));
    Reply reply = client.get(request);
    if (last != null && reply.status() == HttpURLConnection.HTTP_NOT_MODIFIED) {
      return Optional.of(last.metadata());
    }
    if (reply.isMissing()) {
      known.remove(name);
      return Optional.empty();
    }
    JsonNode answer = client.successful(request, reply);
    grant(name).hold(StorageGrant.read(answer, client.options()));
    // The answer to a commit says nothing of restrictions, and so leaves them as they are.
    if (ReadRestrictions.areIn(answer)) {
      restricted.add(name);
    } else {
      restricted.remove(name);
    }
    return Optional.of(remember(name, request, reply));
  }

  @Override
  public Optional<String> metadataFile(TableName name) {
    return Optional.ofNullable(known.get(name))
        .map(Loaded::location)
        .filter(location -> !location.isEmpty());
  }

  @Override
  public boolean restrictsReading(TableName name) {
    return restricted.contains(name);
  }

  @Override
  public Optional<List<TableName>> listTables(List<String> namespace) throws IOException {
    return routes
        .list(
            "list the tables of " + String.join(".", namespace),
            routes.of(namespace) + "/tables",
            "identifiers")
        .map(
            tables ->
                tables.stream()
                    .map(table -> new TableName(namespace, Json.text(table, "name")))
                    .toList());
  }

  @Override
  public Namespaces namespaces() {
    return new RestNamespaces(routes);
  }

  @Override
  public Views views() {
    return new RestViews(routes);
  }

  /** A server purges whatever a table names. Where that would be too much, Firn purges instead. */
  @Override
  public void drop(TableName name) throws IOException {
    Optional<Purge> files =
        load(name).map(table -> new Purge(storage(name), table, metadataFile(name)));
    boolean byServer = purgeOnDrop && files.isPresent() && files.get().isSafeForServer();
    requestDrop(name, byServer);
    if (files.isEmpty() || byServer) {
      return;
    }
    try {
      if (purgeOnDrop) {
        files.get().run();
      } else {
        files.get().keepFiles();
      }
    } catch (IOException | FirnException e) {
      // Vended credentials may have ended with the table.
      LOG.warn("{} is dropped, but its files are out of reach and stay: {}", name, e.toString());
    }
  }

  private void requestDrop(TableName name, boolean purge) throws IOException {
    routes.delete(
        new RestClient.Request("drop the table " + name, path(name) + "?purgeRequested=" + purge));
  }

  @Override
  public void rename(TableName from, TableName to) throws IOException {
    routes.rename("tables", from, to);
  }

  @Override
  public void register(TableName name, String metadataFile) throws IOException {
    namespaces().create(name.namespace(), Map.of());
    routes.post(
        new RestClient.Request(
            "register the table " + name, routes.of(name.namespace()) + "/register"),
        Json.object().put("name", name.name()).put("metadata-location", metadataFile));
    try {
      Sharing.begin(this, name);
    } catch (IOException | RuntimeException e) {
      requestDrop(name, false);
      throw e;
    }
  }

  /**
   * A table that does not exist cannot be loaded for its credentials, but it can be staged again.
   */
  @Override
  public Storage storage(TableName name, TableMetadata staged) {
    Lease<StorageGrant> grant =
        new Lease<>(
            () -> {
              Optional<JsonNode> created = routes.find(loading(name));
              return StorageGrant.read(
                  created.isPresent()
                      ? created.get()
                      : post(
                          name,
                          CommitJson.ofStage(
                                  name,
                                  staged.layout(),
                                  staged
                                      .properties()
                                      .with(
                                          Map.of(
                                              TableMetadata.FORMAT_VERSION,
                                              String.valueOf(staged.formatVersion()))),
                                  true)
                              .put("location", staged.location())),
                  client.options());
            });
    return new AnyStorage(location -> grant.get().properties(location));
  }

  @Override
  public Storage storage(TableName name) {
    Lease<StorageGrant> grant = grant(name);
    return new AnyStorage(location -> grant.get().properties(location));
  }

  @Override
  public TableMetadata create(TableName name, Layout layout, TableProperties properties)
      throws IOException {
    return create(name, CommitJson.ofStage(name, layout, properties, false));
  }

  @Override
  public TableMetadata stage(TableName name, Layout layout, TableProperties properties)
      throws IOException {
    return create(name, CommitJson.ofStage(name, layout, properties, true));
  }

  @Override
  public TableMetadata commitStaged(TableName name, TableMetadata staged, List<Update> updates)
      throws IOException {
    return commit(name, CommitJson.ofStaged(name, staged, updates));
  }

  @Override
  public TableMetadata commit(TableName name, Commit commit) throws IOException {
    refuseRefsOnNessie(name, commit);
    Optional<String> base = metadataFile(name);
    TableMetadata result;
    try {
      result = commit(name, CommitJson.of(name, commit));
    } catch (CommitConflictException e) {
      checkNotApplied(name, commit, e);
      throw e;
    }
    Optional<String> actualBase =
        result.metadataLog().stream()
            .map(TableMetadata.LogEntry::metadataFile)
            .reduce((older, newer) -> newer);
    return actualBase.isPresent()
            && !actualBase.equals(base)
            && commit.updates().stream().anyMatch(Update.RemoveSnapshots.class::isInstance)
        ? restoreLostRefs(name, commit, actualBase.get(), result)
        : result;
  }

  /** For an expiry that the server has applied to a version that the client had not seen. */
  private TableMetadata restoreLostRefs(
      TableName name, Commit expiry, String before, TableMetadata after) {
    try {
      LostRefs lost =
          LostRefs.of(
              TableMetadataJson.read(storage(name), before).history(), expiry, after.history());
      TableMetadata current = after;
      for (int attempt = 1; ; attempt++) {
        Commit restore = lost.restoreIn(current);
        try {
          return restore.updates().isEmpty() ? current : commit(name, CommitJson.of(name, restore));
        } catch (CommitConflictException | CommitUnknownException e) {
          if (attempt == RESTORE_ATTEMPTS) {
            throw e;
          }
          current = load(name).orElseThrow(() -> e);
        }
      }
    } catch (IOException | FirnException e) {
      // Not a failure that is retried, since a retry would go on to delete the files.
      throw new FirnException(
          "A branch or tag that was made in "
              + name
              + " during an expiry may be lost. No file has been deleted, and "
              + before
              + " still has it: "
              + e.getMessage(),
          e);
    }
  }

  /** Nessie would put a branch's snapshots on main, and forget a tag. */
  private void refuseRefsOnNessie(TableName name, Commit commit) {
    Loaded last = known.get(name);
    if (last != null
        && last.metadata().properties().get("nessie.commit.id").isPresent()
        && commit.updates().stream()
            .anyMatch(
                update ->
                    update instanceof Update.SetRef set && !set.name().equals(SnapshotRef.MAIN))) {
      throw new FirnException(
          "Nessie keeps no branch or tag within a table, so "
              + name
              + " can have neither, nor a named consumer");
    }
  }

  /**
   * A proxy that repeats a request is refused because of its own success, and that must not cost
   * the commit its files.
   */
  private void checkNotApplied(TableName name, Commit commit, CommitConflictException refusal) {
    for (Update update : commit.updates()) {
      if (update instanceof Update.AddSnapshot added && mayHold(name, added.snapshot())) {
        throw new CommitUnknownException(
            refusal.getMessage() + ", perhaps to a repetition of the request");
      }
    }
  }

  private boolean mayHold(TableName name, Snapshot snapshot) {
    try {
      return load(name)
          .map(TableMetadata::history)
          .filter(
              history ->
                  history.lastSequenceNumber() >= snapshot.sequenceNumber()
                      && history.snapshots().values().stream()
                          .noneMatch(
                              other ->
                                  other.sequenceNumber() == snapshot.sequenceNumber()
                                      && other.snapshotId() != snapshot.snapshotId()))
          .isPresent();
    } catch (IOException | FirnException e) {
      return true;
    }
  }

  private TableMetadata create(TableName name, JsonNode body) throws IOException {
    // The server makes a directory of the name, and may not check it.
    TableName.checkDirectoryNames(name.levels());
    // Some servers would make a table in a namespace that they then do not list.
    namespaces().create(name.namespace(), Map.of());
    JsonNode answer = post(name, body);
    grant(name).hold(StorageGrant.read(answer, client.options()));
    return metadata(name, answer);
  }

  private JsonNode post(TableName name, JsonNode table) throws IOException {
    RestClient.Request request =
        new RestClient.Request("create the table " + name, routes.of(name.namespace()) + "/tables");
    Reply reply = client.post(request, table);
    if (reply.status() == HttpURLConnection.HTTP_CONFLICT) {
      throw new CommitConflictException(client.describe(request, reply));
    }
    return client.successful(request, reply);
  }

  private TableMetadata commit(TableName name, JsonNode body) throws IOException {
    RestClient.Request request = new RestClient.Request("commit to the table " + name, path(name));
    Reply reply = client.post(request, body);
    if (reply.isSuccess()) {
      try {
        return remember(name, request, new Reply(reply.status(), reply.body(), Optional.empty()));
      } catch (RuntimeException e) {
        throw new CommitUnknownException(
            "The answer to a commit to " + name + " cannot be read: " + e.getMessage(), e);
      }
    }
    if (reply.status() == HttpURLConnection.HTTP_CONFLICT
        || (reply.status() == HttpURLConnection.HTTP_BAD_REQUEST && hasMovedOn(name))) {
      throw new CommitConflictException(client.describe(request, reply));
    }
    throw new FirnException(client.describe(request, reply));
  }

  /** No requirement guards a sequence number, and servers call one that is taken a bad request. */
  private boolean hasMovedOn(TableName name) throws IOException {
    Loaded before = known.get(name);
    return before != null
        && load(name).isPresent()
        && !requireNonNull(known.get(name)).location().equals(before.location());
  }

  private TableMetadata remember(TableName name, RestClient.Request request, Reply reply) {
    JsonNode answer = client.successful(request, reply);
    TableMetadata metadata = metadata(name, answer);
    known.put(
        name, new Loaded(metadata, answer.path("metadata-location").asText(""), reply.etag()));
    return metadata;
  }

  private static TableMetadata metadata(TableName name, JsonNode answer) {
    try {
      return TableMetadataJson.read(Json.required(answer, "metadata"));
    } catch (FirnException e) {
      throw new FirnException("Cannot read the metadata of " + name + ": " + e.getMessage(), e);
    }
  }

  /** Every server vends with the table, and not all have the endpoint for credentials alone. */
  private Lease<StorageGrant> grant(TableName name) {
    return grants.computeIfAbsent(
        name,
        unused ->
            new Lease<>(
                () -> {
                  RestClient.Request request = loading(name);
                  return StorageGrant.read(
                      client.successful(request, client.get(request)), client.options());
                }));
  }

  private RestClient.Request loading(TableName name) throws IOException {
    return new RestClient.Request("load the table " + name, path(name) + "?snapshots=refs");
  }

  private String path(TableName name) throws IOException {
    return routes.of("tables", name);
  }
}
