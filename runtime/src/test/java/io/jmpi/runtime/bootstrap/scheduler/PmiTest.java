package io.jmpi.runtime.bootstrap.scheduler;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PmiTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "rc=0 value=(vector,(0,1,4))         | true",
                "rc=0 value=(vector,(0,1,1),(0,1,3)) | true",
                "rc=0 value=(vector,(0,2,2))         | false",
                "rc=0 value=(vector,(0,1,3),(1,1,1)) | false",
                "rc=0 value=                         | false",
                "rc=1                                | false"
            })
    void theMappingTellsWhetherAllRanksShareAHost(String answer, boolean oneHost) throws IOException {
        String replies = "cmd=response_to_init rc=0\ncmd=my_kvsname kvsname=job\ncmd=get_result " + answer + "\n";
        Pmi pmi =
                new Pmi(new ByteArrayInputStream(replies.getBytes(ISO_8859_1)), OutputStream.nullOutputStream(), 0, 4);

        assertThat(pmi.isOneHost()).isEqualTo(oneHost);
    }
}
