"""Passages about art, each with a question in other words. Model-written and model-labelled."""

# A passage, then its question.
ENGLISH = """\
Linseed oil hardens by reacting with air, which can take a week.|Why does oil paint dry so slowly?
Gesso seals a canvas so that paint does not soak into the cloth.|What do I prime a canvas with?
Ultramarine was ground from lapis lazuli and cost more than gold.|Which blue pigment was the most expensive?
Rinse brushes in cool water, since heat melts the glue in the ferrule.|How should I clean my brushes?
A kiln fires stoneware at about 1,200 degrees.|How hot must an oven for pottery be?
Woodblock prints need one carved block for each colour.|How many blocks does a colour print take?
A wide aperture blurs the background behind a portrait.|How do I get an out-of-focus backdrop in photos?
High ISO values brighten a night shot but add grain.|Why are my dark photographs noisy?
The golden hour comes just before sunset, when light is warm and soft.|What time of day has the best light?
PNG keeps transparency, which JPEG throws away.|Which file format has a see-through background?
A seed fixes the noise, so the same settings give the same picture.|How can I reproduce an image exactly?
A negative prompt lists what should stay out of the result.|How do I stop unwanted things from appearing?
Twenty to thirty sampling steps are enough for most checkpoints.|How many steps should the sampler run?
A LoRA is a small add-on that teaches a model one style or face.|What lets a model learn a new character?
Inpainting redraws only the masked part of a picture.|How can I fix just one area of an image?
An upscaler enlarges a picture while inventing fine detail.|How do I raise the resolution?
Tiled decoding uses less video memory on large pictures.|What helps when I run out of VRAM?
Complementary colours sit opposite each other on the wheel.|Which hues give the strongest contrast?
Parallel lines meet at a vanishing point on the horizon.|How does perspective work?
Varnish protects a finished painting from dust and sunlight.|What keeps my artwork from fading?
Watercolour paper of 300 grams does not buckle when wet.|Which paper stays flat?
Charcoal drawings smudge unless they are sprayed with fixative.|How do I stop a sketch from smearing?
Printers use cyan, magenta, yellow and black ink.|What colours does CMYK stand for?
Copyright in a painting lasts seventy years after the artist dies.|When does a work enter the public domain?
Error E417 means that the pen tablet has lost its driver.|What is E417?
Order KX-2290 holds twelve tubes of cadmium red.|What is in KX-2290?
Hokusai made the Great Wave when he was about seventy.|How old was Hokusai at the Great Wave?
A fresco is painted on plaster that is still wet.|Which technique is used for murals on damp walls?
Galleries usually keep half of each sale.|How much commission does a dealer take?
Serif fonts have small strokes at the ends of their letters.|What are typefaces with little feet called?"""

CHINESE = """\
亚麻油靠与空气反应而硬化，往往需要一周。|油画颜料为什么干得那么慢？
石膏底料能封住画布，使颜料不渗进布里。|画布要用什么打底？
群青由青金石磨成，曾经比黄金还贵。|哪种蓝色颜料最昂贵？
画笔要用凉水冲洗，热水会融化笔箍里的胶。|怎样清洁我的刷子？
窑烧制炻器的温度约为一千二百度。|做陶瓷的炉子要多热？
木版画的每一种颜色都需要单独刻一块版。|套色印刷要几块木板？
大光圈能虚化人像身后的背景。|拍照时怎么让后面模糊？
高感光度能提亮夜景，但会增加颗粒。|为什么暗处的照片噪点多？
黄金时刻在日落之前，光线温暖而柔和。|一天中什么时候最适合拍摄？
PNG 保留透明度，而 JPEG 会把它丢掉。|哪种文件格式可以没有底色？
种子固定了初始噪声，相同设置会得到相同画面。|怎样完全复现一张图？
负面提示词列出不应出现在结果中的内容。|怎么避免生成不想要的东西？
多数模型采样二十到三十步就够了。|采样器应该跑多少步？
LoRA 是小型附加件，能教会模型一种风格或一张脸。|用什么让模型学会新角色？
局部重绘只会重画蒙版内的部分。|怎样只修改图片的一个区域？
放大模型在扩大画面的同时补出细节。|如何提高分辨率？
分块解码在处理大图时占用更少显存。|显卡内存不够怎么办？
互补色位于色轮上相对的位置。|哪些颜色对比最强烈？
平行线在地平线上的消失点相交。|透视的原理是什么？
光油保护完成的画作不受灰尘和阳光损害。|怎样防止作品褪色？
三百克的水彩纸遇水不会起皱。|哪种纸能保持平整？
炭笔画不喷定画液就会蹭花。|怎样让素描不被抹脏？
印刷机使用青、品红、黄和黑四种油墨。|CMYK 指哪些颜色？
画作的版权持续到作者去世后七十年。|作品何时进入公有领域？
错误 E417 表示数位板丢失了驱动。|E417 是什么？
订单 KX-2290 里有十二管镉红。|KX-2290 里有什么？
北斋创作《神奈川冲浪里》时大约七十岁。|北斋画巨浪时多大年纪？
湿壁画是画在尚未干透的灰泥上的。|在潮湿墙面上作画是什么技法？
画廊通常留下每笔销售额的一半。|经纪人抽多少佣金？
衬线字体在笔画末端有小装饰。|带小脚的字形叫什么？"""
