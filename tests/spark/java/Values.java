import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/** Values cross from and to Python as text: dates and times as counts of their unit, and bytes in hex. */
class Values {
  static Object parse(Type type, String text) {
    return switch (type.typeId()) {
      case BOOLEAN -> Boolean.valueOf(text);
      case INTEGER, DATE -> Integer.valueOf(text);
      case LONG, TIME, TIMESTAMP, TIMESTAMP_NANO -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL -> new BigDecimal(text);
      case STRING -> text;
      case UUID -> UUID.fromString(text);
      case FIXED, BINARY -> ByteBuffer.wrap(HexFormat.of().parseHex(text));
      default -> throw new IllegalArgumentException("No text form for " + type);
    };
  }

  static String print(Object value) {
    if (value instanceof ByteBuffer bytes) {
      return HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
    }
    return value == null ? null : value.toString();
  }

  static Literal<?> literal(Type type, String text) {
    Object value = parse(type, text);
    // A plain long would be taken for microseconds.
    return type.typeId() == Type.TypeID.TIMESTAMP_NANO ? Expressions.nanos((Long) value) : Expressions.lit(value);
  }

  static Record record(Types.StructType type, JsonNode members) {
    Record record = GenericRecord.create(type);
    for (Types.NestedField field : type.fields()) {
      JsonNode member = members.get(field.name());
      if (member.isObject()) {
        record.setField(field.name(), record(field.type().asStructType(), member));
      } else if (!member.isNull()) {
        Object value = parse(field.type(), member.asText());
        record.setField(field.name(), GenericDataUtil.internalToGeneric(field.type(), value));
      }
    }
    return record;
  }
}
