import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.HexFormat;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.SequenceFileRecordReader;
import org.apache.hadoop.util.ReflectionUtils;

/** Answers each line of tab-separated words from test_hadoop.py with one line, using Hadoop's own classes. */
public class Hadoop {
    static final Configuration CONF = new Configuration();
    static final HexFormat HEX = HexFormat.of();

    public static void main(String[] args) throws IOException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split("\t", -1);
            try {
                System.out.println(switch (words[0]) {
                    case "read" -> read(words[1], Long.parseLong(words[2]), Long.parseLong(words[3]));
                    case "copy" -> copy(words[1], words[2], words[3], words[4]);
                    default -> HEX.formatHex(Text.decode(HEX.parseHex(words[1])).getBytes("UTF-8"));
                });
            } catch (Exception | LinkageError error) {
                System.out.println("failed: " + error.toString().replace('\n', ' '));
            }
        }
    }

    /** The records of one split, as a map task gets them, each as KEY:VALUE in hex. */
    static String read(String file, long start, long stop) throws IOException {
        FileSplit split = new FileSplit(new Path(file), start, stop - start, new String[0]);
        StringJoiner records = new StringJoiner(" ");
        try (var reader = new SequenceFileRecordReader<Writable, Writable>(CONF, split)) {
            Writable key = reader.createKey(), value = reader.createValue();
            while (reader.next(key, value)) {
                records.add(hex(key) + ":" + hex(value));
            }
        }
        return records.toString();
    }

    static String copy(String source, String target, String type, String codec) throws Exception {
        var compression = SequenceFile.Writer.compression(
                SequenceFile.CompressionType.valueOf(type),
                (CompressionCodec) ReflectionUtils.newInstance(Class.forName(codec), CONF));
        try (var reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(new Path(source)));
                var writer = SequenceFile.createWriter(CONF, compression,
                        SequenceFile.Writer.file(new Path(target)),
                        SequenceFile.Writer.keyClass(reader.getKeyClass()),
                        SequenceFile.Writer.valueClass(reader.getValueClass()))) {
            Writable key = (Writable) ReflectionUtils.newInstance(reader.getKeyClass(), CONF);
            Writable value = (Writable) ReflectionUtils.newInstance(reader.getValueClass(), CONF);
            while (reader.next(key, value)) {
                writer.append(key, value);
            }
        }
        return "copied";
    }

    static String hex(Writable writable) throws IOException {
        var bytes = new ByteArrayOutputStream();
        writable.write(new DataOutputStream(bytes));
        return HEX.formatHex(bytes.toByteArray());
    }
}
