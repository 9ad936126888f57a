# The plug-in that reads and writes video, for FFmpeg 5.1 to 8. VIDEO=0 leaves it out.
# PKG_CONFIG_PATH names another FFmpeg. The ffmpeg command is there for the tests, which make their videos with it.
VIDEO ?= 1
FFMPEG_LIBRARIES := libavformat libavcodec libswscale libswresample libavutil
$(eval $(call plugin,video,VIDEO,$(FFMPEG_LIBRARIES),$(FFMPEG_LIBRARIES:%=%-dev) ffmpeg,data/video/ffmpeg))
