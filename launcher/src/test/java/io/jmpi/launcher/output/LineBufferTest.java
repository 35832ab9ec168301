package io.jmpi.launcher.output;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.junit.jupiter.api.Test;

class LineBufferTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final LineSink sink = new LineSink(out, _ -> {});

    private static void append(LineBuffer buffer, String text) {
        buffer.append((text + "\nbeyond the count").getBytes(ISO_8859_1), text.length());
    }

    @Property(seed = "1", tries = 300)
    void aSoleWritersBytesPassUnchangedHoweverTheyAreCut(
            @ForAll List<@Chars({'a', '\n', '\r', 0, 0xff}) String> parts) {
        out.reset();
        LineBuffer buffer = new LineBuffer(new LineSink(out, _ -> {}).open(), List.of());
        String all = String.join("", parts);

        parts.forEach(part -> append(buffer, part));
        assertThat(out.toString(ISO_8859_1)).isEqualTo(all.substring(0, all.lastIndexOf('\n') + 1));
        buffer.flush();

        assertThat(out.toString(ISO_8859_1)).isEqualTo(all);
    }

    @Test
    void writersNeverShareALine() {
        LineBuffer first = new LineBuffer(sink.open(), List.of());
        LineBuffer second = new LineBuffer(sink.open(), List.of());

        append(first, "one ");
        append(second, "two\nunfinished");
        append(first, "more\n");
        second.flush();
        sink.print("the end\n");

        assertThat(out).hasToString("two\none more\nunfinished\nthe end\n");
    }

    @Test
    void aHiddenLineIsDroppedOnlyAsAWholeLine() {
        LineBuffer buffer = new LineBuffer(sink.open(), List.of("noise\n"));

        append(buffer, "no noise\nnoi");
        append(buffer, "se\nafter\nnoise\nrest");

        assertThat(out).hasToString("no noise\nafter\n");
    }

    @Test
    void aPrefixBeginsEachLineAndEachRedrawButNoContinuation() {
        LineBuffer bar = new LineBuffer(sink.open(() -> "> "), List.of());

        append(bar, "dos\r\n1%");
        assertThat(bar.holdsRedraw()).isFalse();
        append(bar, "\r2");
        assertThat(bar.holdsRedraw()).isTrue();
        bar.flush();
        append(bar, "%");
        bar.flush();
        sink.print("between\n");
        append(bar, " done\n");

        assertThat(out).hasToString("> dos\r\n> 1%\r> 2%\nbetween\n>  done\n");
    }

    @Test
    void anEndlessLineIsNotHoarded() {
        LineBuffer buffer = new LineBuffer(sink.open(), List.of());

        append(buffer, "x".repeat(LineBuffer.MAX_LINE_BYTES - 1));
        assertThat(out.size()).isZero();
        append(buffer, "x");

        assertThat(out.size()).isEqualTo(LineBuffer.MAX_LINE_BYTES);
    }

    @Test
    void aBrokenSinkIsReportedOnce() throws IOException {
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        List<IOException> failures = new ArrayList<>();
        LineBuffer buffer = new LineBuffer(new LineSink(closed, failures::add).open(), List.of());

        append(buffer, "a\n");
        append(buffer, "b\n");

        assertThat(failures).hasSize(1);
    }
}
