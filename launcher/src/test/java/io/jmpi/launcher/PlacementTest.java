package io.jmpi.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlacementTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                    |    | 7
                                    | 99 | 99
            localhost               |    | 1
            LocalHost               | 4  | 4
            localhost:2,localhost:3 |    | 5
            localhost:2,localhost   | 3  | 3
            """)
    void countsRanks(String hosts, Integer ranks, int expected) {
        assertThat(Placement.of(hosts, ranks, 7)).hasSize(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                     | -1      | not -1
                                     | 1000000 | 1 to 1024 ranks
            localhost:2              | 3       | 3 ranks need more than the 2 slots
            localhost:0              |         | not 'localhost:0'
            localhost:99999999999    |         | 1 to 9999 slots
            localhost,               |         | not ''
            localhost,far.invalid:4  |         | this host only, and --host names far.invalid
            """)
    void refusesWithTheReason(String hosts, Integer ranks, String reason) {
        assertThatThrownBy(() -> Placement.of(hosts, ranks, 7))
                .isInstanceOf(LaunchException.class)
                .hasMessageContaining(reason);
    }
}
