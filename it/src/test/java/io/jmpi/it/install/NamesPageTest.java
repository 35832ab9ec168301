package io.jmpi.it.install;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Checks the last column of the tables in {@code docs/names.md} against the public API. */
class NamesPageTest {
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");
    private static final Pattern NAME = Pattern.compile("(?<type>[\\w.]+)\\.(?<member>\\w+)(\\((?<arguments>.+)\\))?");

    @Test
    void everyNameIsAPublicMethodOrField() {
        List<String> names = Manual.text("docs/names.md")
                .lines()
                .filter(line -> line.startsWith("| "))
                .map(row -> row.substring(row.lastIndexOf(" | ")))
                .flatMap(cell -> CODE.matcher(cell).results())
                .map(code -> code.group(1))
                .toList();

        assertThat(names).hasSizeGreaterThan(100).allMatch(NamesPageTest::exists);
    }

    @Test
    void aWrongClassMemberOrNumberOfArgumentsIsNoticed() {
        assertThat(List.of("Comm.send", "Communicator.bcast", "Communicator.neighborhood(sources)", "send"))
                .noneMatch(NamesPageTest::exists);
    }

    private static boolean exists(String name) {
        Matcher parts = NAME.matcher(name);
        if (!parts.matches()) {
            return false;
        }
        Class<?> type;
        try {
            type = Class.forName(qualified(parts.group("type")), false, NamesPageTest.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            return false;
        }
        String member = parts.group("member");
        String arguments = parts.group("arguments");
        boolean isMethod = Arrays.stream(type.getMethods())
                .filter(method -> method.getName().equals(member))
                .anyMatch(method -> arguments == null || method.getParameterCount() == arguments.split(",").length);
        boolean isField = arguments == null
                && Arrays.stream(type.getFields())
                        .anyMatch(field -> field.getName().equals(member));
        return Modifier.isPublic(type.getModifiers()) && (isMethod || isField);
    }

    private static String qualified(String type) {
        if (type.contains(".")) {
            return type;
        }
        return (type.equals("System") ? "java.lang." : "io.jmpi.") + type;
    }
}
