package dev.firn.internal.table.catalog.rest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.FirnException;
import dev.firn.internal.table.catalog.CatalogSharing;
import dev.firn.internal.table.catalog.Commit;
import dev.firn.internal.table.catalog.CommitConflictException;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.catalog.ManagedCatalog;
import dev.firn.internal.table.catalog.Namespaces;
import dev.firn.internal.table.catalog.Purge;
import dev.firn.internal.table.catalog.TableCommit;
import dev.firn.internal.table.catalog.TableName;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.catalog.Views;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.SortOrder;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.metadata.TableMetadataJson;
import dev.firn.internal.table.restriction.ReadRestrictions;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.resolve.AnyStorage;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A server keeps the tables and writes their metadata files. */
public final class RestCatalog implements ManagedCatalog {
  private record Loaded(TableMetadata metadata, String location, Optional<String> etag) {}

  private final RestClient client;
  private final Routes routes;
  private final Optional<Boolean> purgeOnDrop;
  private final Map<TableName, Loaded> known = new HashMap<>();
  private final Map<TableName, ReadRestrictions> restrictions = new ConcurrentHashMap<>();
  private final Map<TableName, TableSession> sessions = new ConcurrentHashMap<>();

  public RestCatalog(URI uri, Map<String, String> options) {
    this(new RestClient(uri, options), RestOptions.PURGE_ON_DROP.find(options));
  }

  private RestCatalog(RestClient client, Optional<Boolean> purgeOnDrop) {
    this.client = client;
    this.purgeOnDrop = purgeOnDrop;
    routes = new Routes(client);
  }

  @Override
  public Optional<ManagedCatalog> fork() {
    return Optional.of(new RestCatalog(client, purgeOnDrop));
  }

  @Override
  public void forget(TableName name) {
    known.remove(name);
  }

  @Override
  public void checkTransactions() throws IOException {
    new RestTransactions(client).check();
  }

  @Override
  public void commitTogether(List<TableCommit> commits) throws IOException {
    new RestTransactions(client).commit(commits);
  }

  @Override
  public Optional<TableMetadata> load(TableName name) throws IOException {
    Loaded last = known.get(name);
    Request request = loading(name, "all");
    if (last != null && last.etag().isPresent()) {
      request = request.with("If-None-Match", last.etag().get());
    }
    Reply reply = client.delegation().send(request, client::get);
    if (last != null && reply.status() == HttpURLConnection.HTTP_NOT_MODIFIED) {
      return Optional.of(last.metadata());
    }
    if (reply.isMissing()) {
      known.remove(name);
      return Optional.empty();
    }
    JsonNode answer = client.successful(request, reply);
    session(name).hold(answer);
    // The answer to a commit says nothing of restrictions, and so leaves them as they are.
    restrictions.put(name, ReadRestrictions.in(answer));
    return Optional.of(remember(name, answer, reply.etag()));
  }

  @Override
  public Optional<String> metadataFile(TableName name) {
    return Optional.ofNullable(known.get(name))
        .map(Loaded::location)
        .filter(location -> !location.isEmpty());
  }

  @Override
  public ReadRestrictions restrictions(TableName name) {
    return restrictions.getOrDefault(name, ReadRestrictions.NONE);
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

  @Override
  public void drop(TableName name) throws IOException {
    TableMetadata table =
        load(name).orElseThrow(() -> new FirnException("There is no table " + name + " to drop"));
    new Purge(storage(name), table, metadataFile(name))
        .dropFrom(purge -> requestDrop(name, purge), purgeOnDrop);
  }

  private void requestDrop(TableName name, boolean purge) throws IOException {
    Request request =
        new Request("drop the table " + name, path(name) + "?purgeRequested=" + purge);
    Reply reply;
    try {
      reply = client.delete(request);
    } catch (DeniedException e) {
      if (!e.reply().isRefusalOf("purge")) {
        throw e;
      }
      reply = e.reply();
    }
    if (reply.isRefusalOf("purge")) {
      throw new Purge.RefusedException(
          client.describe(request, reply) + ". See the option '" + RestOptions.PURGE_ON_DROP + "'");
    }
    client.check(request, reply);
  }

  @Override
  public void rename(TableName from, TableName to) throws IOException {
    routes.rename("tables", from, to);
  }

  @Override
  public void register(TableName name, String metadataFile) throws IOException {
    namespaces().create(name.namespace(), Map.of());
    try {
      routes.post(
          new Request("register the table " + name, routes.of(name.namespace()) + "/register"),
          Json.object().put("name", name.name()).put("metadata-location", metadataFile));
    } catch (CommitUnknownException e) {
      // If it has landed, the other catalog must learn of it, or a drop there deletes the files.
      if (load(name).isEmpty() || !metadataFile(name).equals(Optional.of(metadataFile))) {
        throw e;
      }
    }
    try {
      CatalogSharing.begin(this, name);
    } catch (IOException | RuntimeException e) {
      requestDrop(name, false);
      throw e;
    }
  }

  @Override
  public Storage storage(TableName name, TableMetadata staged) {
    return new AnyStorage(
        new TableSession(
            routes,
            name,
            () -> {
              Request request = loading(name, "refs");
              Reply reply = client.delegation().send(request, client::get);
              return reply.isMissing()
                  ? new NewTables(routes).stageAgain(name, staged)
                  : client.successful(request, reply);
            }));
  }

  @Override
  public Storage storage(TableName name) {
    return new AnyStorage(session(name));
  }

  /** In one request, since Glue and S3 Tables stage no table. */
  @Override
  public TableMetadata create(
      TableName name, Layout layout, SortOrder order, TableProperties properties)
      throws IOException {
    // A grant for an earlier table of this name would not do for the new one.
    session(name).forget();
    return metadata(name, new NewTables(routes).create(name, layout, order, properties));
  }

  @Override
  public TableMetadata stage(TableName name, Layout layout, TableProperties properties)
      throws IOException {
    JsonNode answer = new NewTables(routes).stage(name, layout, properties);
    session(name).hold(answer);
    return metadata(name, answer);
  }

  @Override
  public TableMetadata commitStaged(TableName name, TableMetadata staged, List<Update> updates)
      throws IOException {
    JsonNode body = CommitJson.ofStaged(name, staged, updates);
    return commit(name, request -> client.post(request, body));
  }

  @Override
  public TableMetadata commit(TableName name, Commit commit) throws IOException {
    refuseRefsOnNessie(name, commit);
    Optional<String> base = metadataFile(name);
    JsonNode body = CommitJson.of(name, commit);
    TableMetadata result;
    try {
      result =
          commit(name, request -> session(name).send(request, sent -> client.post(sent, body)));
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
        ? LostRefs.restore(this, name, commit, actualBase.get(), result)
        : result;
  }

  /** Nessie would put a branch's snapshots on main, and forget a tag. */
  void refuseRefsOnNessie(TableName name, Commit commit) {
    Loaded last = known.get(name);
    if (last != null
        && last.metadata().properties().isFromNessie()
        && commit.updates().stream()
            .anyMatch(
                update ->
                    update instanceof Update.SetRef set && !set.name().equals(SnapshotRef.MAIN))) {
      throw new FirnException(
          "Nessie does not store a table's branches or tags, so "
              + name
              + " cannot have a branch, a tag or a named consumer");
    }
  }

  /**
   * A proxy that repeats a request is refused because of its own success, and that must not cost
   * the commit its files.
   */
  void checkNotApplied(TableName name, Commit commit, Exception refusal) {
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

  private TableMetadata commit(TableName name, Request.Sender sender) throws IOException {
    Request request = new Request("commit to the table " + name, path(name));
    Reply reply = sender.send(request);
    if (reply.isSuccess()) {
      try {
        return remember(name, client.successful(request, reply), Optional.empty());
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
  boolean hasMovedOn(TableName name) throws IOException {
    Loaded before = known.get(name);
    return before != null
        && load(name).isPresent()
        && !requireNonNull(known.get(name)).location().equals(before.location());
  }

  private TableMetadata remember(TableName name, JsonNode answer, Optional<String> etag) {
    TableMetadata metadata = metadata(name, answer);
    known.put(name, new Loaded(metadata, answer.path("metadata-location").asText(""), etag));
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
  private TableSession session(TableName name) {
    return sessions.computeIfAbsent(
        name,
        unused ->
            new TableSession(
                routes,
                name,
                () -> {
                  Request request = loading(name, "refs");
                  return client.successful(request, client.delegation().send(request, client::get));
                }));
  }

  private Request loading(TableName name, String snapshots) throws IOException {
    return new Request("load the table " + name, path(name) + "?snapshots=" + snapshots);
  }

  private String path(TableName name) throws IOException {
    return routes.of("tables", name);
  }
}
