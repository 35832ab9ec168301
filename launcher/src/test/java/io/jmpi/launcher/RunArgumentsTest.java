package io.jmpi.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.runtime.jvm.JvmCommand;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.jvm.Program.Form;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunArgumentsTest {
    private static RunArguments split(String line) {
        return RunArguments.split(
                List.of(line.split(" ")), Commands.parser(new LaunchOptions(1)).getCommandSpec());
    }

    @Test
    void optionsOfBothKindsMayAlternate() {
        RunArguments split =
                split("-Xmx1g -n 4 -cp a.jar -x java --add-opens m/p=ALL-UNNAMED --timeout=5 -ea:p... Main");

        assertThat(split.options()).containsExactly("-n", "4", "-x", "java", "--timeout=5");
        assertThat(split.program())
                .isEqualTo(new Program(
                        JvmCommand.java(),
                        List.of("-Xmx1g", "--add-opens=m/p=ALL-UNNAMED", "-ea:p..."),
                        "a.jar",
                        Form.CLASS,
                        "Main",
                        List.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Main                   | CLASS    | Main
            -- Main                | CLASS    | Main
            dir/Hello.java         | SOURCE   | dir/Hello.java
            java -ea Hello.java    | SOURCE   | Hello.java
            -jar a.jar             | JAR      | a.jar
            java -jar -Da=b a.jar  | JAR      | a.jar
            java -p mods -m        | MODULE   | -m
            java @file             | VERBATIM | @file
            """)
    void whatFollowsTheProgramIsLeftAlone(String program, Form form, String target) {
        RunArguments split = split("-n 2 " + program + " -n 3 -cp x -- java @file -Da=b");

        assertThat(split.options()).containsExactly("-n", "2");
        assertThat(split.program().form()).isEqualTo(form);
        assertThat(split.program().target()).isEqualTo(target);
        assertThat(String.join(" ", split.program().arguments())).isEqualTo("-n 3 -cp x -- java @file -Da=b");
    }

    @Test
    void afterJavaEveryOptionIsTheJvms() {
        RunArguments split = split("/opt/jdk/bin/java --dry-run -showversion -p mods Main");

        assertThat(split.options()).isEmpty();
        assertThat(split.program().java()).isEqualTo("/opt/jdk/bin/java");
        assertThat(split.program().jvmOptions()).containsExactly("--dry-run", "-showversion", "--module-path=mods");
    }

    @Test
    void anUnknownOptionIsLeftForTheParserToRefuse() {
        assertThat(split("-wet-run Main").options()).containsExactly("-wet-run");
    }

    @Test
    void aMissingValueOrProgramIsNoticed() {
        assertThat(split("-n 2 java -jar").program()).isNull();
        assertThatThrownBy(() -> split("-n 2 -cp")).hasMessage("-cp needs a value");
    }
}
