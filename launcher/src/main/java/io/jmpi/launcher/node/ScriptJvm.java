package io.jmpi.launcher.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jmpi.launcher.base.RankAgent;
import io.jmpi.launcher.base.ScriptAgent;
import io.jmpi.launcher.program.Installation;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Gets jmpi's options to a JVM that a script starts, by the variable that every {@code java} reads. */
final class ScriptJvm {
    private static final String AGENT = ScriptAgent.class.getSimpleName();

    /** As long as {@link #AGENT}, so that it can take that name's place in a class file. */
    private static final String AGENT_COPY = "AnyJvmAgent";

    private static final int MAJOR_VERSION_OFFSET = 6;

    private ScriptJvm() {}

    /** Writes an argument file for {@code java}, and returns the word that names it in the variable. */
    static String writeOptions(List<String> options, Path crashFile) throws IOException {
        Files.write(
                RankAgent.optionsFile(crashFile),
                options.stream().map(ScriptJvm::quote).toList());
        return RankAgent.optionsWord(crashFile);
    }

    /**
     * A jar with a copy of {@link ScriptAgent} that an old JVM can load, and so does not abort on.
     * The copy has another name, since the original may come first on the script's class path.
     */
    static Path agentJar(Path scratch) throws IOException {
        Path jar = scratch.resolve("script-agent.jar");
        if (Files.exists(jar)) {
            return jar;
        }
        String name = ScriptAgent.class.getPackageName() + "." + AGENT_COPY;
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.put(
                Attributes.Name.CLASS_PATH, Installation.launcherJar().toUri().toString());
        attributes.putValue("Premain-Class", name);
        try (InputStream original = Objects.requireNonNull(ScriptAgent.class.getResourceAsStream(AGENT + ".class"));
                JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
            byte[] copy = new String(original.readAllBytes(), ISO_8859_1)
                    .replace(AGENT, AGENT_COPY)
                    .getBytes(ISO_8859_1);
            ByteBuffer.wrap(copy).putShort(MAJOR_VERSION_OFFSET, (short) ClassFile.JAVA_11_VERSION);
            out.putNextEntry(new JarEntry(name.replace('.', '/') + ".class"));
            out.write(copy);
        }
        return jar;
    }

    private static String quote(String option) {
        return '"'
                + option.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }
}
