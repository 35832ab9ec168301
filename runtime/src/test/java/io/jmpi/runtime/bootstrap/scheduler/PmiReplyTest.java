package io.jmpi.runtime.bootstrap.scheduler;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PmiReplyTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "cmd=get_result rc=0 value=a=b",
                "cmd=get_result rc=0 msg=success value=a=b found=TRUE",
                "cmd=get_result  value=a=b msg=all is well "
            })
    void serversDifferInTheirFields(String line) throws IOException {
        InputStream in = stream(line + "\nnext");

        assertThat(PmiReply.read(in, "get_result").requireSuccess().text("value"))
                .isEqualTo("a=b");
        assertThat(in).hasContent("next");
    }

    @ParameterizedTest
    @CsvSource({
        "cmd=get_result rc=-1 value=hush|, reports error -1",
        "cmd=get_result rc=hush|, is not a number",
        "cmd=get_result msg=hush|, has no value",
        "cmd=hush|, other than the expected get_result",
        "|, other than the expected get_result",
        "cmd=get_result value=hush, hung up"
    })
    void aBadReplyIsExplainedButNotQuoted(String line, String message) {
        assertThatIOException()
                .isThrownBy(() -> value(stream(line.replace('|', '\n'))))
                .withMessageContaining(message)
                .withMessageNotContaining("hush")
                .withNoCause();
    }

    @Test
    void anEndlessLineIsCutShort() throws IOException {
        InputStream in = stream("x".repeat(2 * PmiReply.MAX_LINE_BYTES));

        assertThatIOException().isThrownBy(() -> value(in)).withMessageContaining("over 4096 bytes");
        assertThat(in.available()).isEqualTo(PmiReply.MAX_LINE_BYTES - 1);
    }

    @Test
    void damagedRepliesAreReadOrRefused() {
        Random random = new Random(1);
        int rounds = 20_000;
        int refused = 0;
        for (int round = 0; round < rounds; round++) {
            byte[] bytes = "cmd=get_result rc=0 msg=success value=jmpi/127.0.0.1\n".getBytes(ISO_8859_1);
            for (int damage = 1 + random.nextInt(4); damage > 0; damage--) {
                bytes[random.nextInt(bytes.length)] =
                        (byte) (random.nextBoolean() ? random.nextInt() : " =\n\0-".charAt(random.nextInt(5)));
            }
            try {
                assertThat(value(new ByteArrayInputStream(bytes))).doesNotContain(" ", "\n");
            } catch (IOException expected) {
                refused++;
            }
        }
        assertThat(refused).isStrictlyBetween(0, rounds);
    }

    private static String value(InputStream in) throws IOException {
        return PmiReply.read(in, "get_result").requireSuccess().text("value");
    }

    private static InputStream stream(String text) {
        return new ByteArrayInputStream(text.getBytes(ISO_8859_1));
    }
}
