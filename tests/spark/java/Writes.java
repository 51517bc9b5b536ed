import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.FanoutDataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** The changes to a table that Spark SQL can't make. */
public class Writes {
  public static void append(Table table, String branch, String rows) throws IOException {
    var writers = new GenericFileWriterFactory.Builder(table).build();
    var writer = new FanoutDataWriter<>(writers, newFiles(table), table.io(), Long.MAX_VALUE);
    var partition = new PartitionKey(table.spec(), table.schema());
    var wrapper = new InternalRecordWrapper(table.schema().asStruct());
    try (writer) {
      for (JsonNode row : new ObjectMapper().readTree(rows)) {
        Record record = Values.record(table.schema().asStruct(), row);
        partition.partition(wrapper.wrap(record));
        writer.write(record, table.spec(), partition.copy());
      }
    }
    AppendFiles append = table.newAppend().toBranch(branch);
    writer.result().dataFiles().forEach(append::appendFile);
    append.commit();
  }

  /** Every table starts unpartitioned, and a delete under that spec applies to all partitions. */
  public static void deleteEqualEverywhere(Table table, List<Integer> keys, String rows) throws IOException {
    table.newRowDelta().addDeletes(equalityDeletes(table, keys, rows, table.specs().get(0), null)).commit();
  }

  /** Spares every third partition of the current spec, so that a delete that strays there is noticed. */
  public static void deleteEqualInSomePartitions(Table table, List<Integer> keys, String rows) throws IOException {
    PartitionSpec spec = table.spec();
    Map<String, StructLike> partitions = new TreeMap<>();
    for (DataFile file : Reads.files(table.newScan())) {
      if (file.specId() == spec.specId()) {
        partitions.put(spec.partitionToPath(file.partition()), file.partition());
      }
    }
    RowDelta delta = table.newRowDelta();
    int number = 0;
    for (StructLike partition : partitions.values()) {
      if (++number % 3 != 0) {
        delta.addDeletes(equalityDeletes(table, keys, rows, spec, partition));
      }
    }
    delta.commit();
  }

  private static DeleteFile equalityDeletes(
      Table table, List<Integer> keys, String rows, PartitionSpec spec, StructLike partition) throws IOException {
    Schema schema = TypeUtil.select(table.schema(), Set.copyOf(keys));
    var writer =
        new GenericFileWriterFactory.Builder(table)
            .equalityFieldIds(keys.stream().mapToInt(Integer::intValue).toArray())
            .equalityDeleteRowSchema(schema)
            .build()
            .newEqualityDeleteWriter(newFiles(table).newOutputFile(), spec, partition);
    try (writer) {
      new ObjectMapper().readTree(rows).forEach(row -> writer.write(Values.record(schema.asStruct(), row)));
    }
    return writer.toDeleteFile();
  }

  public static void mergeManifests(Table table) {
    table.rewriteManifests().clusterBy(file -> 0).commit();
  }

  public static void addColumn(
      UpdateSchema update, String parent, String name, String typeName, String initial) {
    Type type = Types.fromTypeName(typeName);
    update.addColumn(parent, name, type, null, initial == null ? null : Values.literal(type, initial));
  }

  private static OutputFileFactory newFiles(Table table) {
    return OutputFileFactory.builderFor(table, 0, 0).operationId(UUID.randomUUID().toString()).build();
  }
}
