import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.TypeUtil;

/** What Iceberg's library plans and reads. */
public class Reads {
  private static final ObjectMapper JSON = new ObjectMapper();

  static List<DataFile> files(TableScan scan) throws IOException {
    List<DataFile> files = new ArrayList<>();
    try (var tasks = scan.planFiles()) {
      tasks.forEach(task -> files.add(task.file()));
    }
    return files;
  }

  /** By path, the columns that a file has bounds for, and its partition, less the values that are no numbers. */
  public static String describeFiles(TableScan scan) throws IOException {
    Map<String, Object> files = new HashMap<>();
    for (DataFile file : files(scan.includeColumnStats())) {
      List<Object> partition = new ArrayList<>();
      for (PartitionField field : scan.table().specs().get(file.specId()).fields()) {
        Object value = file.partition().get(partition.size(), Object.class);
        Object number = value instanceof Number ? value : null;
        partition.add(Arrays.asList(field.sourceId(), field.transform().toString(), number));
      }
      Map<Integer, List<String>> bounds = new HashMap<>();
      for (int id : file.lowerBounds().keySet()) {
        bounds.put(id, Arrays.asList(Values.print(file.lowerBounds().get(id)), Values.print(file.upperBounds().get(id))));
      }
      files.put(file.location(), Map.of("bounds", bounds, "partition", partition));
    }
    return JSON.writeValueAsString(files);
  }

  /** For each filter, the paths of the files that it plans. */
  public static String plans(TableScan scan, String filters) throws IOException {
    List<List<String>> plans = new ArrayList<>();
    for (JsonNode filter : JSON.readTree(filters)) {
      plans.add(files(scan.filter(expression(scan.schema(), filter))).stream().map(DataFile::location).toList());
    }
    return JSON.writeValueAsString(plans);
  }

  /** Each row of a flat table, with its metadata columns, and whether each filter keeps it. */
  public static String rows(TableScan scan, String filters) throws IOException {
    Schema metadata =
        new Schema(
            MetadataColumns.FILE_PATH,
            MetadataColumns.ROW_POSITION,
            MetadataColumns.ROW_ID,
            MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);
    Schema schema = TypeUtil.join(scan.schema(), metadata);
    List<Evaluator> evaluators = new ArrayList<>();
    JSON.readTree(filters).forEach(json -> evaluators.add(new Evaluator(schema.asStruct(), expression(schema, json))));

    List<Object> rows = new ArrayList<>();
    var wrapper = new InternalRecordWrapper(schema.asStruct());
    Record row = GenericRecord.create(schema);
    var read = IcebergGenerics.read(scan.table()).useSnapshot(scan.snapshot().snapshotId()).project(schema);
    try (var records = read.build()) {
      for (Record record : records) {
        List<String> values = new ArrayList<>();
        for (int position = 0; position < row.size(); position++) {
          // The reader leaves the default of a time as a count, which the wrapper fails on.
          Object value = record.get(position);
          row.set(position, value instanceof Long ? value : wrapper.wrap(record).get(position, Object.class));
          values.add(Values.print(row.get(position)));
        }
        rows.add(Map.of("values", values, "kept", evaluators.stream().map(filter -> filter.eval(row)).toList()));
      }
    }
    return JSON.writeValueAsString(rows);
  }

  /** Takes `[operation, filters]` or `[operation, column, literals]`. */
  private static Expression expression(Schema schema, JsonNode filter) {
    Operation operation = Operation.valueOf(filter.get(0).asText());
    if (operation == Operation.AND || operation == Operation.OR) {
      List<Expression> parts = new ArrayList<>();
      filter.get(1).forEach(part -> parts.add(expression(schema, part)));
      return operation == Operation.AND
          ? parts.stream().reduce(Expressions.alwaysTrue(), Expressions::and)
          : parts.stream().reduce(Expressions.alwaysFalse(), Expressions::or);
    }
    String column = filter.get(1).asText();
    List<Literal<?>> literals = new ArrayList<>();
    filter.get(2).forEach(text -> literals.add(Values.literal(schema.findType(column), text.asText())));
    return literals.isEmpty()
        ? Expressions.predicate(operation, column)
        : Expressions.predicate(operation, column, literals);
  }
}
