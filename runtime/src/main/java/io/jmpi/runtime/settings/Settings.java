package io.jmpi.runtime.settings;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The values in force for one rank: a builder's options, then system properties, then the environment. */
public final class Settings {
    /** No setting will ever have such a name, so that tests can use them. */
    private static final String TEST_PREFIX = "jmpi.test.";

    private static final int MAX_EDITS = 2;

    private final Map<String, String> textByName = new HashMap<>();
    private final Map<String, String> originByName = new HashMap<>();

    private Settings() {}

    /** Reads and checks every setting, and throws {@link IllegalArgumentException} for the first that is wrong. */
    public static Settings resolve(Map<String, String> options) {
        return resolve(options, System.getProperties(), System.getenv());
    }

    static Settings resolve(Map<String, String> options, Properties properties, Map<String, String> environment) {
        for (String name : options.keySet()) {
            checkName(name);
        }
        checkProperties(properties.stringPropertyNames());
        checkVariables(environment.keySet());
        Settings settings = new Settings();
        for (Setting<?> setting : Setting.all()) {
            settings.setIfAbsent(setting, "setting " + setting.name(), options.get(setting.name()));
            settings.setIfAbsent(setting, "property " + setting.property(), properties.getProperty(setting.property()));
            settings.setIfAbsent(setting, "variable " + setting.variable(), environment.get(setting.variable()));
        }
        return settings;
    }

    /** The value, or empty if it is left to jmpi. */
    public <T> Optional<T> get(Setting<T> setting) {
        return setting.parse(text(setting));
    }

    /** The value of a setting that is declared with a default. */
    public <T> T valueOf(Setting<T> setting) {
        Optional<T> given = get(setting);
        return (given.isPresent() ? given : setting.parse(setting.defaultText())).orElseThrow();
    }

    /** Where the value was written, as in "variable JMPI_STATS". */
    public String origin(Setting<?> setting) {
        return originByName.getOrDefault(setting.name(), "default");
    }

    /** The value as it was written. */
    public String text(Setting<?> setting) {
        return textByName.getOrDefault(setting.name(), Setting.AUTO);
    }

    private void setIfAbsent(Setting<?> setting, String origin, @Nullable String text) {
        if (text == null || text.isBlank() || textByName.containsKey(setting.name())) {
            return;
        }
        try {
            var _ = setting.parse(text.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(origin + " cannot be \"" + text + "\": " + e.getMessage(), e);
        }
        textByName.put(setting.name(), text.strip());
        originByName.put(setting.name(), origin);
    }

    private static List<String> namesOf(Function<Setting<?>, String> form) {
        return Setting.all().stream().map(form).toList();
    }

    private static void checkName(String name) {
        List<String> names = namesOf(Setting::name);
        if (!names.contains(name)) {
            throw new IllegalArgumentException("there is no setting \"" + name + "\"; did you mean "
                    + nearest(name, names) + "? The settings are " + String.join(", ", names));
        }
    }

    public boolean allowsTransport(String name) {
        return get(Setting.TRANSPORT).orElse(Set.of(name)).contains(name);
    }

    /** Whether the user asked for libfabric, which must then not be replaced. */
    public boolean namesFabric() {
        return allowsTransport("ofi")
                && (get(Setting.TRANSPORT).isPresent()
                        || get(Setting.PROVIDER).isPresent()
                        || get(Setting.OFI_NICS).isPresent());
    }

    /** How soon silence is to be noticed. Zero means never. */
    public Duration failureLimit() {
        return Duration.ofSeconds(valueOf(Setting.FAILURE_SECONDS));
    }

    /** How long a call may wait before it has a hang report made. Zero means for ever. */
    public Duration stallLimit() {
        return Duration.ofSeconds(valueOf(Setting.STALL_SECONDS));
    }

    private static void checkProperties(Collection<String> given) {
        List<String> known = namesOf(Setting::property);
        for (String name : given) {
            if (name.startsWith("jmpi.") && !name.startsWith(TEST_PREFIX) && !known.contains(name)) {
                throw unknown(name, known);
            }
        }
    }

    /** A name that is not close to a setting's is left alone, since scripts have variables with jmpi's prefix too. */
    private static void checkVariables(Collection<String> given) {
        List<String> known = namesOf(Setting::variable);
        for (String name : given) {
            if (name.startsWith("JMPI_")
                    && !known.contains(name)
                    && editDistance(name, nearest(name, known)) <= MAX_EDITS) {
                throw unknown(name, known);
            }
        }
    }

    private static IllegalArgumentException unknown(String name, List<String> known) {
        return new IllegalArgumentException("there is no setting " + name + "; did you mean " + nearest(name, known)
                + "? jmpi info lists them all");
    }

    /** A name that holds a setting's, or is part of one, is nearer to it than the number of edits suggests. */
    private static String nearest(String name, List<String> known) {
        String nearest = known.getFirst();
        int least = Integer.MAX_VALUE;
        for (String each : known) {
            int edits = editDistance(name, each);
            int distance = each.contains(name) || name.contains(each) ? Math.min(edits, MAX_EDITS + 1) : edits;
            if (distance < least) {
                least = distance;
                nearest = each;
            }
        }
        return nearest;
    }

    private static int editDistance(String a, String b) {
        int[] row = new int[b.length() + 1];
        for (int j = 0; j < row.length; j++) {
            row[j] = j;
        }
        for (int i = 1; i <= a.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= b.length(); j++) {
                int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[b.length()];
    }
}
