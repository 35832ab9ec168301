package io.jmpi.runtime.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @Test
    void anOptionBeatsAPropertyWhichBeatsAVariable() {
        Properties properties = new Properties();
        properties.putAll(Map.of("jmpi.provider", "property", "jmpi.eager.limit", "2K"));
        Map<String, String> environment = Map.of(
                "JMPI_PROVIDER",
                "variable",
                "JMPI_EAGER_LIMIT",
                "1",
                "JMPI_TRANSPORT",
                " OFI, sm",
                "JMPI_LIBFABRIC",
                "");
        Settings settings = Settings.resolve(Map.of("provider", "option"), properties, environment);
        assertThat(settings.get(Setting.PROVIDER)).hasValue("option");
        assertThat(settings.get(Setting.EAGER_LIMIT)).hasValue(2048L);
        assertThat(settings.get(Setting.TRANSPORT)).hasValue(Set.of("sm", "ofi"));
        assertThat(settings.get(Setting.LIBFABRIC)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "JMPI_TRANSPORT    | sm,ucx               | sm, ofi",
                "JMPI_TRANSPORT    | sm,                  | sm, ofi",
                "JMPI_EAGER_LIMIT  | 65537                | 0 to 65536",
                "JMPI_EAGER_LIMIT  | -1                   | 0 to 65536",
                "JMPI_EAGER_LIMIT  | k                    | 0 to 65536",
                "JMPI_EAGER_CREDIT | 9007199254740993g    | 0 to 1099511627776",
                "JMPI_SM_RING_SIZE | 5000                 | power of two",
                "JMPI_SPIN_MICROS  | 1k                   | whole number",
            })
    void aWrongValueIsNamedWithItsOriginAndItsLimit(String variable, String value, String limit) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Settings.resolve(Map.of(), new Properties(), Map.of(variable, value)))
                .withMessageContainingAll(variable, value, limit);
    }

    @Test
    void aMisspeltVariableIsRefusedButAStrangerIsNot() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Settings.resolve(Map.of(), new Properties(), Map.of("JMPI_TRANSPROT", "sm")))
                .withMessageContainingAll("JMPI_TRANSPROT", "JMPI_TRANSPORT");
        Settings settings = Settings.resolve(Map.of(), new Properties(), Map.of("JMPI_HOME", "/opt"));
        assertThat(settings.get(Setting.TRANSPORT)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "jmpi.eager.limt, jmpi.eager.limit",
        "jmpi.failure, jmpi.failure.seconds",
        "jmpi.stall.timeout, jmpi.stall.seconds",
        "jmpi.sm.ringSizeBytes, jmpi.sm.ring.size"
    })
    void anyUnknownPropertyIsRefusedWithTheNearestName(String name, String meant) {
        Properties properties = new Properties();
        properties.putAll(Map.of("jmpi.test.full", "true", "io.jmpi.trace", "true"));
        assertThat(Settings.resolve(Map.of(), properties, Map.of()).failureLimit())
                .hasSeconds(30);

        properties.put(name, "1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Settings.resolve(Map.of(), properties, Map.of()))
                .withMessageContaining("no setting " + name + "; did you mean " + meant + "?");
    }

    @Test
    void eachDefaultIsValidAndIsWhatTheHelpSays() {
        Settings settings = Settings.resolve(Map.of(), new Properties(), Map.of());

        assertThat(Setting.all())
                .filteredOn(setting -> !setting.defaultText().equals(Setting.AUTO))
                .allSatisfy(setting -> {
                    assertThat(settings.valueOf(setting)).isNotNull();
                    assertThat(setting.help().replace("all three", "mapped,cma,ring"))
                            .containsPattern("By default " + setting.defaultText() + "[.;]");
                });
    }

    @Test
    void anUnknownOptionListsTheKnownOnes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Settings.resolve(Map.of("transprot", "sm")))
                .withMessageContainingAll("transprot", "transport, provider");
    }
}
