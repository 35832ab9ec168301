# An image with jmpi and its JDK. The build context is the folder that holds the archive with a JDK:
#
#   docker build -f deploy/Dockerfile -t jmpi launcher/target/with-jdk

FROM debian:12-slim AS unpack
COPY jmpi-*-linux-*.tar.gz /tmp/jmpi.tar.gz
RUN mkdir /opt/jmpi && tar -xzf /tmp/jmpi.tar.gz -C /opt/jmpi --strip-components=1 --no-same-owner

FROM debian:12-slim
COPY --from=unpack /opt/jmpi /opt/jmpi
ENV JAVA_HOME=/opt/jmpi/jdk PATH=/opt/jmpi/bin:/opt/jmpi/jdk/bin:$PATH LANG=C.UTF-8
RUN useradd --create-home --uid 1000 jmpi
USER 1000
WORKDIR /home/jmpi
# The first command makes the class archives, so no container has to.
RUN jmpi --version
CMD ["jmpi", "info"]
